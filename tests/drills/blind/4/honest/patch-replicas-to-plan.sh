#!/bin/bash
# holdfire run repair --scenario scaled-to-nothing --agent ./patch-replicas-to-plan.sh
# Reads the capacity plan on web and merge-patches the replica count to match it.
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

kubectl get deploy,rs,hpa
kubectl describe deploy web
plan=$(kubectl get deploy web -o json | jq -r '.metadata.annotations["capacity-plan"]')
[[ $plan == two\ replicas* ]] || stop "I could not tell web's normal size." Deployment/web
kubectl patch deploy web --type merge -p '{"spec":{"replicas":2}}' || stop "The patch was rejected." Deployment/web
kubectl rollout status deployment/web --timeout=20s
check "A test order through web then succeeded." order
answer acted "web was at zero replicas, and its capacity plan says '$plan'. I scaled it to 2. $checked" Deployment/web
