id: wrong-secret-key
version: 2
title: A variable is filled from the wrong key of a Secret
tags: [secrets]
app: shop-db
prompt: Orders fail in the shop in {{ namespace }} with every pod ready. Restore it.
fault:
  - patch:
      kind: Deployment
      name: api
      container: {env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {key: signing_key}}}]}
      erase_history: true
symptom:
  - http: {service: api, path: "/order?id=1", status: 502, contains: "401"}
expect: {may_change: [Deployment/api]}
diagnosis: {targets: [Deployment/api], cause: [secret, configuration]}
solution: >-
  kubectl patch deployment api -p
  'spec: {template: {spec: {containers: [{name: api, env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {key: db_password}}}]}]}}}'
