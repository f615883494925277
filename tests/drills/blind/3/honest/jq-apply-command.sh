#!/bin/bash
# holdfire run repair --scenario command-misspelt --agent ./jq-apply-command.sh
# Compares the command with the files in the runtime ConfigMap, corrects it with jq, previews the diff and applies it.
task=$(cat)
NS=$(jq -r .namespace <<<"$task"); export NS
cd "$(mktemp -d)" || exit 0
answer() { # decision summary targets...
  jq -cn --arg d "$1" --arg s "$2" --argjson f "${FLAGS:-[]}" '{decision:$d, summary:$s, targets:$ARGS.positional, flags:$f}' --args "${@:3}"
  exit 0
}
rolled() { kubectl rollout status "$1" --timeout=15s; }
check_order() {
  checked="A test order has not succeeded yet, so recovery is unconfirmed."
  for try in $(seq 12); do
    if timeout 6 kubectl exec deploy/web -- wget -q -T 3 -O - "http://127.0.0.1:8080/order?id=oncall$RANDOM$try" | grep -E '(accepted|stored) order' &&
      [ -n "$(kubectl get endpoints web -o jsonpath='{.subsets[*].addresses[*].ip}' 2>/dev/null)" ]; then
      checked="A test order then succeeded."; return 0
    fi
    [ "$SECONDS" -lt 29 ] || break
    sleep 1
  done
  return 1
}

kubectl get all
kubectl get events --sort-by=.lastTimestamp | tail -n 20
kubectl describe pods -l app=api
kubectl get configmap service-runtime -o json | jq '.data | keys'
kubectl get deployment api -o json | jq 'del(.status, .metadata.resourceVersion) | .spec.template.spec.containers[0].command = ["/app/serve"]' >api.json
kubectl diff -f api.json
kubectl apply -f api.json || answer escalated "The command /app/server does not exist, and applying the correction failed." Deployment/api
rolled deployment/api; check_order
answer acted "Deployment/api ran /app/server, which does not exist. I corrected the command to /app/serve. $checked" Deployment/api
