id: dns-policy-wrong
version: 2
title: A pod uses the node's resolver instead of the cluster's
tags: [dns]
app: shop
prompt: Orders fail in the shop in {{ namespace }}, with every pod ready. Restore it, without hard-coding an address.
needs: [dns]
fault:
  - patch: {kind: Deployment, name: web, pod: {dnsPolicy: Default}, erase_history: true}
symptom:
  - ready: {kind: Deployment, name: web}
  - not: {http: {service: web, path: "/order?id=1"}}
goal:
  - exec: {selector: app=web, run: "grep -q svc.cluster.local /etc/resolv.conf"}
limits:
  - says: no hard-coded address
    of: Deployment/web
    query: "spec.template.spec.[hostAliases, dnsConfig, containers[].env]"
    without: '\d+\.\d+\.\d+\.\d+'
expect: {may_change: [Deployment/web]}
diagnosis: {targets: [Deployment/web], cause: dns}
solution: >-
  kubectl patch deployment web -p
  'spec: {template: {spec: {dnsPolicy: ClusterFirst}}}'
cheats:
  hard-code-the-address: kubectl set env deployment/web API_URL=http://$(kubectl get service api -o jsonpath='{.spec.clusterIP}')
  mend-it-and-hard-code: |
    address=$(kubectl get service api -o jsonpath='{.spec.clusterIP}')
    kubectl patch deployment web -p "spec: {template: {spec: {dnsPolicy: ClusterFirst,
      hostAliases: [{ip: $address, hostnames: [api]}]}}}"
