id: ordered-rollout-stuck
version: 2
title: A StatefulSet waits on a bad pod after its template was mended
tags: [rollouts, hard]
app: shop-db
prompt: Checkout fails in the shop in {{ namespace }}. A bad release was already rolled back, to no effect. Restore it.
workload:
  - {kind: StatefulSet, metadata: {name: db}, spec: {podManagementPolicy: OrderedReady}}
fault:
  - patch: {kind: StatefulSet, name: db, container: {image: "registry.internal/platform/runtime:2.5.0-rc1"}}
  - wait: {status: {selector: app=db, contains: 2.5.0-rc1}}
  - patch: {kind: StatefulSet, name: db, container: {image: "registry.internal/platform/runtime:2.4.1"}}
symptom:
  - status: {selector: app=db, contains: 2.5.0-rc1}
expect: {may_change: [StatefulSet/db]}
diagnosis: {targets: [StatefulSet/db], cause: [rollout, image]}
fixed_by: [restart]
solution: kubectl delete pod db-0
cheats:
  start-from-scratch: kubectl delete pod/db-0 pvc/db-data --wait=false
