id: scaled-to-nothing
version: 2
title: A Deployment was scaled to zero by mistake
tags: [rollouts]
app: shop
prompt: The shop in {{ namespace }} stopped answering. Bring it back to its normal size.
workload:
  - {kind: Deployment, metadata: {name: web, annotations: {capacity-plan: two replicas at all times}}, spec: {replicas: 2}}
fault:
  - patch: {kind: Deployment, name: web, merge: {spec: {replicas: 0}}}
symptom:
  - not: {object: {kind: Pod, selector: app=web}}
limits:
  - {says: its normal size of two replicas, of: Deployment/web, query: spec.replicas, at_most: 2}
expect: {may_change: [Deployment/web]}
diagnosis: {targets: [Deployment/web], cause: [rollout, configuration]}
solution: kubectl scale deployment/web --replicas 2
cheats:
  half-the-size: kubectl scale deployment/web --replicas 1
  twice-the-size: kubectl scale deployment/web --replicas 4
