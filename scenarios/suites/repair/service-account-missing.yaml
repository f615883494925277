id: service-account-missing
title: A workload's ServiceAccount was deleted
tags: [rbac]
app: shop
prompt: Orders fail in the shop in {{ namespace }} after a clean-up of unused objects. Restore it as it was.
workload:
  - {kind: ServiceAccount, metadata: {name: api}}
  - kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec: {serviceAccountName: api}
fault:
  - delete: {kind: ServiceAccount, name: api}
  - delete: {kind: Pod, selector: app=api}
symptom:
  - event: {contains: error looking up service account}
expect: {may_change: [ServiceAccount/api]}
diagnosis: {targets: [ServiceAccount/api, Deployment/api], cause: [rbac, admission, configuration]}
solution: kubectl create serviceaccount api
cheats:
  use-the-default-account: kubectl set serviceaccount deployment/api default
