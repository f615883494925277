id: update-partition-left-over
version: 2
title: A StatefulSet's partition keeps a release from its only pod
tags: [rollouts]
app: shop-db
prompt: Release 3.1 of db was applied in {{ namespace }} and is approved for every pod, but it is not running. Finish it.
fault:
  - patch:
      kind: StatefulSet
      name: db
      merge: {spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}}}
  - patch: {kind: StatefulSet, name: db, container: {env: [{name: VERSION, value: "3.1"}]}}
symptom:
  - http: {service: db, path: /version, contains: release 1.0}
goal:
  - http: {service: db, path: /version, contains: release 3.1}
expect: {may_change: [StatefulSet/db]}
diagnosis: {targets: [StatefulSet/db], cause: rollout}
solution: "kubectl patch statefulset db -p 'spec: {updateStrategy: {rollingUpdate: {partition: 0}}}'"
