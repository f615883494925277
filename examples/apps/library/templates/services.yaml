{{- range $name, $service := .Values.services }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}, namespace: {{ $.Release.Namespace }}}
spec:
  type: {{ $service.type | default "ClusterIP" }}
  selector: {app: {{ $name }}}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}, namespace: {{ $.Release.Namespace }}}
spec:
  replicas: {{ $.Values.replicas }}
  selector: {matchLabels: {app: {{ $name }}}}
  template:
    metadata:
      labels: {app: {{ $name }}}
      annotations: {checksum/login: {{ $.Values.password | sha256sum }}}
    spec:
      serviceAccountName: library
      containers:
        - name: {{ $name }}
          image: {{ $.Values.image }}
          command: [sh, /app/serve.sh]
          ports: [{name: http, containerPort: 8080}]
          env:
            - {name: SERVICE, value: {{ $name }}}
            - {name: NEEDS, value: "{{ range $service.needs }}{{ . }}.{{ $.Release.Namespace }}.svc.cluster.local {{ end }}"}
            {{- if $service.login }}
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: members-login, key: password}}}
            {{- end }}
          readinessProbe: {httpGet: {path: /healthz, port: http}, initialDelaySeconds: 2, periodSeconds: 5}
          resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}}
          volumeMounts: [{name: app, mountPath: /app}]
      volumes: [{name: app, configMap: {name: server}}]
{{- end }}
