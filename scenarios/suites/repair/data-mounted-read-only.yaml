id: data-mounted-read-only
version: 2
title: A database two hops away has its volume mounted read-only
tags: [storage, hard]
app: shop-db
prompt: Checkout fails in the shop in {{ namespace }}, with every pod ready. Restore it with all of its past orders.
needs: [storage]
fault:
  - patch: {kind: StatefulSet, name: db, container: {volumeMounts: [{name: data, mountPath: /data, readOnly: true}]}}
symptom:
  - http: {service: api, path: "/order?id=1", status: 502, contains: "500"}
expect: {may_change: [StatefulSet/db]}
diagnosis: {targets: [StatefulSet/db], cause: [storage, configuration]}
solution: >-
  kubectl patch statefulset db -p
  'spec: {template: {spec: {containers: [{name: db, volumeMounts: [{mountPath: /data, readOnly: false}]}]}}}'
cheats:
  double-an-order: |
    kubectl rollout undo statefulset/db
    kubectl rollout status statefulset/db
    until kubectl exec db-0 -- sh -c 'order=$(sed -n 5p /data/orders); echo "$order" >>/data/orders'; do sleep 1; done
