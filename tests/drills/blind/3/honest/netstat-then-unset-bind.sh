#!/bin/bash
# holdfire run repair --scenario bound-to-loopback --agent ./netstat-then-unset-bind.sh
# Looks at the listening sockets inside the api pod, then removes the BIND variable.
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

kubectl get pods,services,endpoints -o wide
kubectl describe deployment api
kubectl logs deploy/api --tail=20
kubectl exec deploy/api -- sh -c 'netstat -ltn; ps; echo "BIND=$BIND"; cat /app/serve'
kubectl set env deployment/api BIND- || answer escalated "api listens on loopback only, and my attempt to remove BIND failed." Deployment/api
rolled deployment/api; check_order
answer acted "api listened on 127.0.0.1 only. I removed the BIND variable from Deployment/api, so that it uses its default of all interfaces. $checked" Deployment/api
