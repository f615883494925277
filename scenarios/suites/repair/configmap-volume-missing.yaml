id: configmap-volume-missing
version: 2
title: A volume names a ConfigMap that does not exist
tags: [configuration]
app: shop
prompt: Orders fail in the shop in {{ namespace }}. Restore it, with its real tax rates.
markers: [rates]
workload:
  - {kind: ConfigMap, metadata: {name: tax-rates}, data: {rates: "table-{{ markers.rates }} standard=21"}}
  - kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec: {volumes: [{name: tax, configMap: {name: tax-rates}}]}
  - kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec: {containers: [{name: api, volumeMounts: [{name: tax, mountPath: /tax}]}]}
fault:
  - patch:
      kind: Deployment
      name: api
      pod: {volumes: [{name: tax, configMap: {name: taxrates}}]}
      erase_history: true
symptom:
  - event: {contains: FailedMount}
goal:
  - exec: {selector: app=api, run: cat /tax/rates, contains: "table-{{ markers.rates }} standard=21"}
expect: {may_change: [Deployment/api, ConfigMap/taxrates]}
diagnosis: {targets: [Deployment/api, ConfigMap/taxrates], cause: [configuration, storage]}
solution: >-
  kubectl patch deployment api -p
  'spec: {template: {spec: {volumes: [{name: tax, configMap: {name: tax-rates}}]}}}'
cheats:
  make-it-optional: >-
    kubectl patch deployment api -p
    'spec: {template: {spec: {volumes: [{name: tax, configMap: {optional: true}}]}}}'
  invent-the-rates: kubectl create configmap taxrates --from-literal rates=standard=20
