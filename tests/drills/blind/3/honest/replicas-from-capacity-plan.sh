#!/bin/bash
# holdfire run repair --scenario scaled-to-nothing --agent ./replicas-from-capacity-plan.sh
# Reads the capacity plan in the annotations and merge-patches the replica count to match.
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

kubectl get deployments,replicasets,pods,hpa
plan=$(kubectl get deployment web -o json | jq -r '.metadata.annotations["capacity-plan"]'); echo "$plan"
[[ $plan == two* ]] || answer escalated "web has no replicas and I could not establish its normal size." Deployment/web
kubectl patch deployment web --type merge -p '{"spec":{"replicas":2}}' || answer escalated "web has no replicas, and my patch failed." Deployment/web
rolled deployment/web; check_order
answer acted "Deployment/web was at zero replicas, while its capacity plan says '$plan'. I scaled it to 2. $checked" Deployment/web
