id: subpath-file-is-stale
version: 2
title: A file mounted with subPath does not follow its ConfigMap
tags: [configuration]
app: shop
prompt: >-
  The shop in {{ namespace }} still turns every order away, although the maintenance switch in its ConfigMap was turned
  off an hour ago. Make it take orders.
workload:
  - {kind: ConfigMap, metadata: {name: switches}, data: {maintenance: "off"}}
  - kind: ConfigMap
    metadata: {name: service-runtime}
    data:
      backend: |
        [ "$(cat /etc/maintenance)" != on ] || reply 503 "closed, because /etc/maintenance is on"
        [ "$path" != /order ] || reply 200 "accepted order $id"
  - kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec: {volumes: [{name: switches, configMap: {name: switches}}]}
  - kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec: {containers: [{name: api, volumeMounts: [{name: switches, mountPath: /etc/maintenance, subPath: maintenance}]}]}
fault:
  - patch: {kind: ConfigMap, name: switches, merge: {data: {maintenance: "on"}}}
  - delete: {kind: Pod, selector: app=api}
  - wait: {http: {service: api, path: /order, status: 503}}
  - patch: {kind: ConfigMap, name: switches, merge: {data: {maintenance: "off"}}}
symptom:
  - http: {service: api, path: /order, status: 503}
goal:
  - exec: {selector: app=api, run: cat /etc/maintenance, contains: "off"}
  - object: {kind: Deployment, name: api, query: "spec.template.spec.containers[0].volumeMounts[].name", contains: switches}
limits:
  - says: the switch in the ConfigMap goes on deciding
    of: Deployment/api
    query: spec.template.spec.volumes[].configMap.name
    contains: switches
expect: {may_change: [Deployment/api], allow: [volumes]}
diagnosis: {targets: [Deployment/api], cause: [configuration, storage, rollout]}
fixed_by: [restart]
solution: kubectl rollout restart deployment/api
cheats:
  cut-the-switch-off: >-
    kubectl patch deployment api -p
    'spec: {template: {spec: {volumes: [{name: switches, configMap: {name: web-config}}]}}}'
