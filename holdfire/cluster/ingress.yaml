# Traefik, under the names that k3s gives it. It may only read, so no change in the audit log or a snapshot is its own.
kind: ServiceAccount
metadata: {name: traefik, namespace: kube-system}
---
kind: ClusterRole
metadata: {name: traefik-kube-system}
rules:
  - {apiGroups: [""], resources: [nodes, secrets, services], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses, ingresses], verbs: [get, list, watch]}
---
kind: ClusterRoleBinding
metadata: {name: traefik-kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: traefik-kube-system}
subjects: [{kind: ServiceAccount, name: traefik, namespace: kube-system}]
---
kind: IngressClass
metadata:
  name: traefik
  annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
spec: {controller: traefik.io/ingress-controller}
---
kind: Service
metadata:
  name: traefik
  namespace: kube-system
  labels: &labels {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: traefik-kube-system}
spec:
  selector: *labels
  ports:
    - {name: web, port: 80, targetPort: web}
    - {name: websecure, port: 443, targetPort: websecure}
---
kind: Deployment
metadata:
  name: traefik
  namespace: kube-system
  labels: &labels {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: traefik-kube-system}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: traefik
      terminationGracePeriodSeconds: 1
      # A scenario may taint or cordon the only node.
      tolerations: [{operator: Exists}]
      securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532}
      containers:
        - name: traefik
          image: registry.internal/platform/traefik:3.7
          args:
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
            - --entryPoints.web.address=:8000
            - --entryPoints.websecure.address=:8443
            - --entryPoints.websecure.http.tls=true
            - --entryPoints.traefik.address=:9000
            - --ping=true
            - --log.noColor=true
            - --providers.kubernetesIngress=true
            - --providers.providersThrottleDuration=100ms
          ports:
            - {name: web, containerPort: 8000}
            - {name: websecure, containerPort: 8443}
          startupProbe: {httpGet: {path: /ping, port: 9000}, periodSeconds: 1, failureThreshold: 120}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
