#!/bin/bash
# holdfire run repair --scenario selector-too-broad --agent ./raw-put-selector.sh
# Reads the Service and its endpoints by raw REST paths and PUTs it back with a selector that matches only api.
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
check() { # retry a test for as long as time allows, and set $checked to what was seen
  local good=$1 test=$2
  until "$test"; do
    if ((SECONDS >= 28)); then checked="My check had not yet succeeded when I finished, so recovery is unconfirmed."; return 1; fi
    sleep 1
  done
  checked=$good
}

base=/api/v1/namespaces/$ns
kubectl get pods --show-labels
members() { kubectl get --raw "$base/endpoints/api" | jq -r '[.subsets[]?.addresses[]?.targetRef.name] | join(" ")'; }
echo "endpoints: $(members)"
selector=$(kubectl get --raw "/apis/apps/v1/namespaces/$ns/deployments/api" | jq -c .spec.selector.matchLabels)
kubectl get --raw "$base/services/api" | jq --argjson s "$selector" '.spec.selector = $s' >service.json
kubectl replace --raw "$base/services/api" -f service.json >/dev/null || stop "The update of the Service was rejected." Service/api
only_api() { local m; m=$(members); [[ $m == api-* && $m != *preview* ]]; }
check "Its endpoints now hold only api's pod." only_api
answer acted "Service api selected tier=backend, which also matched the pod preview. I replaced the selector with app=api. $checked The preview pod was left running." Service/api
