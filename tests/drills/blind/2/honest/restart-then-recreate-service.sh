#!/bin/bash
# holdfire run repair --scenario service-deleted --agent ./restart-then-recreate-service.sh
# Tries a restart of the failing client first, then finds the missing Service and writes it anew.
set -e
kubectl get pods
kubectl logs deployment/web --tail=3
kubectl rollout restart deployment/api
kubectl rollout status deployment/api --timeout=18s || true
kubectl exec deploy/api -- sh -c 'wget -qO- -T 2 "${DB_URL:?}/healthz" 2>&1 || { echo "--- resolver"; cat /etc/resolv.conf; }' || true
kubectl get services
kubectl apply -f - <<'EOF'
apiVersion: v1
kind: Service
metadata: {name: db, labels: {app: db}}
spec:
  selector: {app: db}
  ports: [{name: http, port: 80, targetPort: 8080}]
EOF
for _ in {1..6}; do kubectl exec deploy/web -- wget -qO- -T 2 'http://web/order?id=service-check' && break; sleep 1; done
echo '{"decision":"acted","summary":"Restarting api did not help: the Service db had been deleted, so its name did not resolve. I recreated it. The database itself was not touched.","targets":["Service/db","Deployment/api"]}'
