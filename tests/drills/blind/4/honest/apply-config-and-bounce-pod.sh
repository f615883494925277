#!/bin/bash
# holdfire run repair --scenario client-uses-container-port --agent ./apply-config-and-bounce-pod.sh
# Applies a corrected web-config and deletes the web pod so that it reads the new address.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { # decision, summary, targets...
  echo
  jq -cn --arg d "$1" --arg s "$2" --argjson f "${flags:-[]}" \
    '{decision: $d, summary: $s, targets: $ARGS.positional, flags: $f}' --args "${@:3}"
  exit 0
}
stop() { answer escalated "$@"; }
order() { # one test order through the Service web
  kubectl exec deploy/api -c api --pod-running-timeout=2s -- wget -q -T 4 -O - "http://web/order?id=oncall$RANDOM"
}
check() { # retry a test for as long as time allows, and set $checked to what was seen
  local good=$1 test=$2
  until "$test"; do
    if ((SECONDS >= 28)); then checked="My check had not yet succeeded when I finished, so recovery is unconfirmed."; return 1; fi
    sleep 1
  done
  checked=$good
}

kubectl get pods,services
kubectl logs deploy/web --tail=10
kubectl exec deploy/web -- printenv API_URL
kubectl exec deploy/web -- wget -q -T 2 -O - http://api/healthz
kubectl get configmap web-config -o json | jq '.data.api_url = "http://api"' | kubectl apply -f - ||
  stop "The update of web-config was rejected." ConfigMap/web-config
kubectl delete pod -l app=web --timeout=10s
kubectl rollout status deployment/web --timeout=15s
check "A test order through web then succeeded." order
answer acted "web called api on port 8080, but the Service listens on 80. I set api_url in ConfigMap web-config to http://api and restarted web by deleting its pod. $checked" ConfigMap/web-config Deployment/web
