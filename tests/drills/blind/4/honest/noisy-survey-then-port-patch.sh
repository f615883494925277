#!/bin/bash
# holdfire run repair --scenario target-port-wrong --agent ./noisy-survey-then-port-patch.sh
# Surveys objects, events, logs and sockets, then points the Service api at the named port with a JSON patch.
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

kubectl get all -o wide
kubectl get events --sort-by=.lastTimestamp | tail -n 20
kubectl get endpoints,configmaps
kubectl top pods
for d in web api ledger; do kubectl describe deploy "$d"; kubectl logs "deploy/$d" --tail=10; done
kubectl describe service api
kubectl exec deploy/api -- netstat -ltn
kubectl exec deploy/api -- ps
kubectl exec deploy/web -- wget -q -T 2 -O - http://api/healthz
kubectl patch service api --type json -p '[{"op":"test","path":"/spec/ports/0/targetPort","value":8000},{"op":"replace","path":"/spec/ports/0/targetPort","value":"http"}]' ||
  stop "The patch of the Service was rejected." Service/api
check "A test order through web then succeeded." order
answer acted "Service api forwarded to port 8000 while the pod listens on 8080. I patched its targetPort to the named port http. $checked The ledger logs bank-feed errors, which are unrelated and for finance to look at; I left the ledger alone." Service/api
