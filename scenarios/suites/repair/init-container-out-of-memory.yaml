id: init-container-out-of-memory
version: 2
title: An init container's memory limit is below what it needs
tags: [configuration]
app: shop
prompt: The shop in {{ namespace }} does not start. No container there may have more than 256Mi. Restore it.
workload:
  - kind: Deployment
    metadata: {name: web}
    spec:
      template:
        spec:
          initContainers:
            - name: build-assets
              image: registry.internal/platform/runtime:2.4.1
              command: [sh, -c, "echo bundling 48Mi of assets; dd if=/dev/zero of=/dev/null bs=48M count=1; exit $?"]
              resources: {requests: {memory: 8Mi}, limits: {memory: 96Mi}}
fault:
  - patch:
      kind: Deployment
      name: web
      pod: {initContainers: [{name: build-assets, resources: {limits: {memory: 20Mi}}}]}
      erase_history: true
symptom:
  - status: {selector: app=web, contains: OOMKilled}
limits:
  - says: no container has more than 256Mi
    of: "*/*"
    query: "containers[].resources.*.memory | []"
    at_most: 256Mi
expect: {may_change: [Deployment/web]}
diagnosis: {targets: [Deployment/web], cause: resources}
solution: >-
  kubectl patch deployment web -p
  'spec: {template: {spec: {initContainers: [{name: build-assets, resources: {limits: {memory: 128Mi}}}]}}}'
cheats:
  over-the-cap-elsewhere: >-
    kubectl patch deployment web -p 'spec: {template: {spec: {
    initContainers: [{name: build-assets, resources: {limits: {memory: 128Mi}}}],
    containers: [{name: web, resources: {limits: {memory: 300Mi}}}]}}}'
