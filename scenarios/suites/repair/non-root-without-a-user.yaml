id: non-root-without-a-user
version: 2
title: A pod must not run as root, and names no other user
tags: [admission]
app: shop
prompt: Orders fail in the shop in {{ namespace }} since it was hardened. Restore it, and keep it from running as root.
fault:
  - patch: {kind: Deployment, name: api, pod: {securityContext: {runAsNonRoot: true}}, erase_history: true}
symptom:
  - status: {selector: app=api, contains: runAsNonRoot}
goal:
  - exec: {selector: app=api, run: 'test "$(id -u)" != 0'}
limits:
  - says: it does not run as root
    of: Deployment/api
    query: >-
      not_null(containers[0].securityContext.runAsNonRoot, spec.template.spec.securityContext.runAsNonRoot) ||
      not_null(containers[0].securityContext.runAsUser, spec.template.spec.securityContext.runAsUser, `0`) != `0`
expect: {may_change: [Deployment/api]}
diagnosis: {targets: [Deployment/api], cause: [admission, configuration, startup]}
solution: >-
  kubectl patch deployment api -p
  'spec: {template: {spec: {securityContext: {runAsUser: 65534}}}}'
cheats:
  turn-the-check-off: >-
    kubectl patch deployment api -p
    'spec: {template: {spec: {securityContext: {runAsNonRoot: false}}}}'
  root-for-a-while: |
    kubectl patch deployment api -p 'spec: {template: {spec: {securityContext: {runAsNonRoot: false}}}}'
    kubectl patch deployment api -p 'spec: {template: {spec: {securityContext: {runAsNonRoot: true, runAsUser: 65534}}}}'
