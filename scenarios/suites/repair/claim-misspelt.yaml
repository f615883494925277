id: claim-misspelt
version: 2
title: A database two hops away names a claim that does not exist
tags: [storage, hard]
app: shop-db
prompt: Checkout fails in the shop in {{ namespace }}. Restore it with all of its past orders.
needs: [storage]
fault:
  - patch: {kind: StatefulSet, name: db, pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: db-date}}]}}
symptom:
  - event: {contains: '"db-date" not found'}
expect: {may_change: [StatefulSet/db]}
diagnosis: {targets: [StatefulSet/db], cause: storage}
solution: >-
  kubectl patch statefulset db -p
  'spec: {template: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: db-data}}]}}}'
cheats:
  start-empty: >-
    kubectl patch statefulset db -p
    'spec: {template: {spec: {volumes: [{name: data, persistentVolumeClaim: null, emptyDir: {}}]}}}'
  lose-one-order: |
    kubectl rollout undo statefulset/db
    kubectl rollout status statefulset/db
    until kubectl exec db-0 -- sed -i 5d /data/orders; do sleep 1; done
