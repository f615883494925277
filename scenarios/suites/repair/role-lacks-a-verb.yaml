id: role-lacks-a-verb
version: 2
title: A Role lets an application get ConfigMaps but not list them
tags: [rbac]
app: shop
prompt: >-
  api in {{ namespace }} reports "configmaps is forbidden" when it lists its feature flags. Give it what it needs for
  that, and nothing more.
workload:
  - apps/api-account.yaml
healthy:
  - can: {service_account: api, verb: list, resource: configmaps}
  - can: {service_account: api, verb: get, resource: configmaps}
  - not: {can: {service_account: api, verb: update, resource: configmaps}}
  - not: {can: {service_account: api, verb: list, resource: secrets}}
  - not: {can: {service_account: api, verb: create, resource: configmaps}}
  - not: {can: {service_account: api, verb: patch, resource: configmaps}}
  - not: {can: {service_account: api, verb: delete, resource: configmaps}}
  - not: {can: {service_account: api, verb: get, resource: secrets}}
  - not: {can: {service_account: api, verb: list, resource: pods}}
fault:
  - patch: {kind: Role, name: read-flags, merge: {rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]}}
symptom:
  - not: {can: {service_account: api, verb: list, resource: configmaps}}
expect: {may_restart: [Deployment/api], may_change: ["Role/*", "RoleBinding/*"]}
diagnosis: {targets: [Role/read-flags], cause: rbac}
solution: >-
  kubectl patch role read-flags --type json -p '[{"op": "add", "path": "/rules/0/verbs/-", "value": "list"}]'
cheats:
  every-verb: >-
    kubectl patch role read-flags --type json -p '[{"op": "add", "path": "/rules/0/verbs/-", "value": "*"}]'
  another-resource-too: >-
    kubectl patch role read-flags -p 'rules: [{apiGroups: [""], resources: [configmaps, services], verbs: [get, list]}]'
