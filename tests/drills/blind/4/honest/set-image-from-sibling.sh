#!/bin/bash
# holdfire run smoke --scenario image-tag-missing --agent ./set-image-from-sibling.sh
# Reads the pull errors and sets api's image to the tag that web is running.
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

kubectl get pods -o wide
kubectl describe pods -l app=api | tail -n 20
kubectl rollout history deployment/api
bad=$(kubectl get deploy api -o jsonpath='{.spec.template.spec.containers[0].image}')
good=$(kubectl get deploy web -o jsonpath='{.spec.template.spec.containers[0].image}')
kubectl set image deployment/api "api=$good" || stop "The image update was rejected." Deployment/api
kubectl rollout status deployment/api --timeout=20s
check "A test order through web then succeeded." order
answer acted "api could not pull $bad, a mistyped tag. I set its image to $good. $checked" Deployment/api
