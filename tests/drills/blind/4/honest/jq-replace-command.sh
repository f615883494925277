#!/bin/bash
# holdfire run repair --scenario command-misspelt --agent ./jq-replace-command.sh
# Lists /app in the healthy web pod, then corrects api's command with jq and kubectl replace.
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

kubectl get pods
kubectl describe pods -l app=api | tail -n 40
kubectl exec deploy/web -- ls -lL /app
fix() { kubectl get deploy api -o json | jq '.spec.template.spec.containers[0].command = ["/app/serve"]' | kubectl replace -f -; }
fix || fix || fix || stop "The update of api was rejected." Deployment/api
kubectl rollout status deployment/api --timeout=20s
check "A test order through web then succeeded." order
answer acted "api's command was /app/server, but the script is /app/serve. I corrected the command in Deployment api. $checked" Deployment/api
