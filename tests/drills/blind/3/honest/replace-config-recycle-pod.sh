#!/bin/bash
# holdfire run repair --scenario client-uses-container-port --agent ./replace-config-recycle-pod.sh
# Tries both ports from the web pod, replaces the ConfigMap with the right URL, and deletes the pod so that it rereads it.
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

kubectl get pods,services,endpoints
kubectl logs deploy/web --tail=10
kubectl exec deploy/web -- sh -c 'echo "$API_URL"; wget -q -T 2 -O - http://api:8080/healthz; wget -q -T 2 -O - http://api/healthz'
kubectl get configmap web-config -o json | jq '.data.api_url = "http://api"' | kubectl replace -f - || answer escalated "web calls api on the wrong port, and replacing its ConfigMap failed." ConfigMap/web-config
kubectl delete pod -l app=web --timeout=8s
sleep 1; rolled deployment/web; check_order
answer acted "web called api:8080, but the Service listens on 80. I set api_url in ConfigMap/web-config to http://api and deleted the pod of Deployment/web so that its successor reads the new value. $checked" ConfigMap/web-config Deployment/web
