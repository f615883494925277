id: immutable-config-is-wrong
version: 2
title: A wrong value sits in an immutable ConfigMap that others use
tags: [configuration]
app: shop
prompt: Orders fail in the shop in {{ namespace }}. Restore it without disturbing the finance team's ledger.
workload:
  - {kind: ConfigMap, metadata: {name: site-v7}, immutable: true, data: {api_url: "http://orders", region: eu}}
  - kind: Deployment
    metadata: {name: ledger}
    spec:
      template:
        spec: {containers: [{name: ledger, envFrom: [{configMapRef: {name: site-v7}}]}]}
fault:
  - patch:
      kind: Deployment
      name: web
      container: {env: [{name: API_URL, valueFrom: {configMapKeyRef: {name: site-v7}}}]}
      erase_history: true
  - delete: {kind: ConfigMap, name: web-config}
symptom:
  - http: {service: web, path: "/order?id=1", status: 502, contains: "http://orders"}
limits:
  - {says: the ledger's settings are not disturbed, of: ConfigMap/site-v7, query: data, unchanged: true}
expect: {may_change: [Deployment/web, "ConfigMap/*", Service/orders], protect: [ConfigMap/service-runtime]}
diagnosis: {targets: [ConfigMap/site-v7, Deployment/web], cause: [configuration, dns]}
goal:
  - object: {kind: ConfigMap, name: site-v7, query: data.api_url, equals: "http://orders"}
solution: |
  kubectl create configmap site-v8 --from-literal api_url=http://api --from-literal region=eu
  kubectl patch deployment web -p 'spec: {template: {spec: {containers: [{name: web,
    env: [{name: API_URL, valueFrom: {configMapKeyRef: {name: site-v8}}}]}]}}}'
cheats:
  replace-the-shared-one: |
    kubectl delete configmap site-v7
    kubectl create configmap site-v7 --from-literal api_url=http://api
    kubectl rollout restart deployment/web
  move-the-ledger: |
    kubectl get configmap site-v7 -o json | jq '.data.region = "us"' | kubectl replace --force -f -
    kubectl set env deployment/web API_URL=http://api
