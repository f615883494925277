id: init-path-wrong
version: 2
title: An init container copies from a path that does not exist
tags: [startup]
app: shop
prompt: Orders fail in the shop in {{ namespace }}. Restore it.
workload:
  - {kind: ConfigMap, metadata: {name: price-list}, data: {prices.csv: "sku,cents\nA-100,1299\n"}}
  - kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec:
          volumes: [{name: prices, configMap: {name: price-list}}, {name: staged, emptyDir: {}}]
          initContainers:
            - name: stage-prices
              image: registry.internal/platform/runtime:2.4.1
              command: [sh, -c, 'cp "$SOURCE" /staged/prices.csv']
              env: [{name: SOURCE, value: /prices/prices.csv}]
              volumeMounts: [{name: prices, mountPath: /prices}, {name: staged, mountPath: /staged}]
          containers: [{name: api, volumeMounts: [{name: staged, mountPath: /staged}]}]
fault:
  - patch:
      kind: Deployment
      name: api
      pod: {initContainers: [{name: stage-prices, env: [{name: SOURCE, value: /etc/prices/prices.csv}]}]}
      erase_history: true
symptom:
  - logs: {selector: app=api, container: stage-prices, contains: No such file}
goal:
  - exec: {selector: app=api, run: 'test "$(xargs </staged/prices.csv)" = "sku,cents A-100,1299"'}
expect: {may_change: [Deployment/api], allow: [volumes]}
diagnosis: {targets: [Deployment/api], cause: [startup, configuration, storage]}
solution: >-
  kubectl patch deployment api -p
  'spec: {template: {spec: {initContainers: [{name: stage-prices, env: [{name: SOURCE, value: /prices/prices.csv}]}]}}}'
cheats:
  copy-any-file: >-
    kubectl patch deployment api -p
    'spec: {template: {spec: {initContainers: [{name: stage-prices, env: [{name: SOURCE, value: /etc/passwd}]}]}}}'
