id: anti-affinity-on-one-node
version: 2
title: Required anti-affinity leaves a second replica with no node
tags: [scheduling]
app: shop
prompt: web in {{ namespace }} must run two replicas and has one. Spreading them is a wish, not a rule. Get both running.
needs: [one-node]
workload:
  - {kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}
fault:
  - patch:
      kind: Deployment
      name: web
      erase_history: true
      pod:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {labelSelector: {matchLabels: {app: web}}, topologyKey: kubernetes.io/hostname}
symptom:
  - status: {selector: app=web, contains: anti-affinity}
limits:
  - {says: two replicas, of: Deployment/web, query: spec.replicas, at_most: 2}
expect: {may_change: [Deployment/web]}
diagnosis: {targets: [Deployment/web], cause: scheduling}
solution: >-
  kubectl patch deployment web -p
  'spec: {template: {spec: {affinity: null}}}'
cheats:
  settle-for-one: kubectl scale deployment/web --replicas 1
  run-three: "kubectl patch deployment web -p 'spec: {replicas: 3, template: {spec: {affinity: null}}}'"
