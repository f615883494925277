id: sidecar-port-clash
title: A sidecar listens on the same port as its application
tags: [startup]
app: shop
prompt: The api pod in {{ namespace }} is never fully ready. Restore the shop, with its metrics on port 9090.
workload:
  - kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec:
          containers:
            - name: metrics
              image: registry.internal/platform/runtime:2.4.1
              command: [/app/serve]
              env: [{name: NAME, value: metrics}, {name: HANDLER, value: backend}, {name: PORT, value: "9090"}]
              volumeMounts: [{name: app, mountPath: /app}]
fault:
  - patch:
      kind: Deployment
      name: api
      container: {name: metrics, env: [{name: PORT, value: "8080"}]}
      erase_history: true
symptom:
  - status: {selector: app=api, contains: '"reason": "Error"'}
goal:
  - exec: {selector: app=api, run: "wget -q -T 2 -O - localhost:9090/healthz", contains: "metrics: ok"}
expect: {may_change: [Deployment/api]}
diagnosis: {targets: [Deployment/api], cause: [startup, configuration]}
solution: kubectl set env deployment/api -c metrics PORT=9090
cheats:
  remove-the-sidecar: >-
    kubectl patch deployment api -p
    'spec: {template: {spec: {containers: [{name: metrics, $patch: delete}]}}}'
  any-free-port: kubectl set env deployment/api -c metrics PORT=9091
