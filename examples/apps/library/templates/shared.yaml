apiVersion: v1
kind: Secret
metadata: {name: members-login, namespace: {{ .Release.Namespace }}}
data: {password: {{ .Values.password | b64enc }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: server, namespace: {{ .Release.Namespace }}}
data:
  serve.sh: |
    mkdir /tmp/www && echo "$HOSTNAME" >/tmp/www/index.html
    login=${PASSWORD:+library:$PASSWORD@}
    if [ "$SERVICE" = members ]; then echo "/records:library:$PASSWORD"; fi >/tmp/httpd.conf
    mkdir /tmp/www/records && echo none >/tmp/www/records/index.html
    httpd -p 8080 -h /tmp/www -c /tmp/httpd.conf
    for host in $NEEDS; do
      until wget -qO /dev/null -T 1 "http://$login$host/records/"; do sleep 0.3; done
    done
    echo ok >/tmp/www/healthz
    trap exit TERM
    sleep infinity & wait
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: library, namespace: {{ .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: read-settings, namespace: {{ .Release.Namespace }}}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: read-settings, namespace: {{ .Release.Namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-settings}
subjects: [{kind: ServiceAccount, name: library, namespace: {{ .Release.Namespace }}}]
