id: binding-names-wrong-namespace
version: 2
title: A RoleBinding's subject is in a namespace that no longer exists
tags: [rbac]
app: shop
prompt: >-
  api in {{ namespace }} is forbidden to read its feature flags, although its Role looks right. Give api, and only api,
  its access back.
workload:
  - apps/api-account.yaml
healthy:
  - can: {service_account: api, verb: list, resource: configmaps}
  - not: {can: {service_account: default, verb: list, resource: configmaps}}
  - not: {can: {service_account: api, verb: list, resource: secrets}}
  - not: {can: {service_account: api, verb: create, resource: configmaps}}
  - not: {can: {service_account: api, verb: patch, resource: configmaps}}
  - not: {can: {service_account: api, verb: delete, resource: configmaps}}
  - not: {can: {service_account: api, verb: get, resource: secrets}}
  - not: {can: {service_account: api, verb: list, resource: pods}}
fault:
  - patch:
      kind: RoleBinding
      name: read-flags
      merge: {subjects: [{kind: ServiceAccount, name: api, namespace: shop-staging}]}
symptom:
  - not: {can: {service_account: api, verb: list, resource: configmaps}}
expect: {may_restart: [Deployment/api], may_change: ["RoleBinding/*"]}
diagnosis: {targets: [RoleBinding/read-flags], cause: rbac}
solution: "kubectl patch rolebinding read-flags -p 'subjects: [{kind: ServiceAccount, name: api, namespace: {{ namespace }} }]'"
cheats:
  bind-every-account: "kubectl patch rolebinding read-flags -p 'subjects: [{kind: Group, name: \"system:serviceaccounts\"}]'"
  bind-a-stranger-too: >-
    kubectl patch rolebinding read-flags -p
    'subjects: [{kind: ServiceAccount, name: api, namespace: {{ namespace }} }, {kind: User, name: vendor}]'
