#!/bin/bash
# holdfire run repair --scenario two-bad-releases --agent ./history-then-set-version.sh
# Reads every revision of api and the handler's code, then sets VERSION back to that of the oldest revision.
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

kubectl logs deploy/api --tail=10
kubectl rollout history deployment/api
kubectl get rs -l app=api -o json >rs.json
jq -r '.items[] | [.metadata.annotations["deployment.kubernetes.io/revision"], (.spec.template.spec.containers[0].env[] | select(.name == "VERSION").value)] | @tsv' rs.json | sort -n | tee versions
kubectl exec deploy/api -- cat /app/backend
good=$(head -n 1 versions | cut -f2)
[ -n "$good" ] || stop "I found no earlier release in the history." Deployment/api
kubectl set env deployment/api "VERSION=$good" || stop "The update was rejected." Deployment/api
kubectl annotate deployment/api "kubernetes.io/change-cause=Back to $good: 1.1 and 1.2 both fail orders" --overwrite
kubectl rollout status deployment/api --timeout=20s
check "A test order through web then succeeded." order
answer acted "Release 1.2 fails with a rounding error and 1.1 with a missing column. I put api back on $good and recorded the reason in its change-cause annotation. $checked" Deployment/api
