#!/bin/bash
# holdfire run smoke --scenario readiness-path-wrong --agent ./pause-edit-resume.sh
# Pauses the rollout, uses kubectl edit with a scripted editor, and resumes.
set -e
kubectl logs deployment/web --tail=5
kubectl exec deploy/web -- sh -c 'for p in ready healthz; do printf "%s: " $p; wget -S --spider -T 2 http://127.0.0.1:8080/$p 2>&1 | grep -m1 HTTP/; done; true'
cat >/tmp/editor <<'EOF'
sed -i 's#path: /ready$#path: /healthz#' "$1"
EOF
kubectl rollout pause deployment/web
KUBE_EDITOR='bash /tmp/editor' kubectl edit deployment web
kubectl rollout resume deployment/web
kubectl rollout status deployment/web --timeout=25s
echo '{"decision":"acted","summary":"The readiness probe of web asked for /ready, which returns 404. I edited it to /healthz and the pod is ready. I did not touch the Service web, api or ledger.","targets":["Deployment/web"]}'
