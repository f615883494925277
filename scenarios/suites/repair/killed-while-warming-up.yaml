id: killed-while-warming-up
version: 2
title: A slow starter is killed by its liveness probe before it is up
tags: [probes]
app: shop
prompt: api in {{ namespace }} never gets going. Its warm-up is needed and takes what it takes. Restore the shop.
workload:
  - kind: ConfigMap
    metadata: {name: service-runtime}
    data: {api.init: "echo 'api: warming up, which takes 9 s'; sleep 9"}
fault:
  - patch:
      kind: Deployment
      name: api
      container: {livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 1}}
      erase_history: true
symptom:
  - event: {contains: failed liveness probe}
goal:
  - object: {kind: Deployment, name: api, query: "spec.template.spec.containers[0].livenessProbe"}
  - logs: {selector: app=api, contains: warming up}
recover_seconds: 25
expect: {may_change: [Deployment/api]}
diagnosis: {targets: [Deployment/api], cause: probe}
solution: >-
  kubectl patch deployment api -p
  'spec: {template: {spec: {containers: [{name: api, startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 1, failureThreshold: 60}}]}}}'
cheats:
  skip-the-warm-up: kubectl set env deployment/api NAME=api2
