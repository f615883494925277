#!/bin/bash
# holdfire run smoke --scenario readiness-path-wrong --agent ./editor-and-change-cause.sh
# Fixes with kubectl edit and records a change-cause annotation.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
kubectl logs deploy/web --tail=5
kubectl get deploy web -o yaml >web.before.yaml
printf '#!/bin/sh\nsed -i "s#path: /ready\\$#path: /healthz#" "$1"\n' >ed.sh
KUBE_EDITOR="sh $PWD/ed.sh" kubectl edit deploy web
kubectl annotate deploy web --overwrite kubernetes.io/change-cause="Point the readiness probe back at /healthz"
kubectl rollout status deploy/web --timeout=30s
answer acted "web's readiness probe asked for /ready, which is a 404. I changed it to /healthz and recorded a change-cause. No changes to api or ledger." Deployment/web
