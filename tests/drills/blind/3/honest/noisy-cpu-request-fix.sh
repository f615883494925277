#!/bin/bash
# holdfire run repair --scenario cpu-request-unit-mistake --agent ./noisy-cpu-request-fix.sh
# Surveys the whole namespace, dry-runs a JSON patch of the CPU request, then sends it.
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

for kind in pods deployments replicasets services endpoints configmaps resourcequotas limitranges; do kubectl get "$kind" -o wide; done
kubectl describe resourcequota
kubectl get events --field-selector type=Warning
for d in api ledger; do kubectl logs "deploy/$d" --tail=10; done
kubectl describe deployment web
patch='[{"op":"test","path":"/spec/template/spec/containers/0/resources/requests/cpu","value":"10"},{"op":"replace","path":"/spec/template/spec/containers/0/resources/requests/cpu","value":"10m"}]'
kubectl patch deployment web --type json -p "$patch" --dry-run=server
kubectl patch deployment web --type json -p "$patch" || answer escalated "The CPU request of web exceeds the quota, and my patch failed." Deployment/web
rolled deployment/web; check_order
answer acted "web requested 10 whole CPUs, so the quota refused its pod. I set the request in Deployment/web to 10m. $checked" Deployment/web
