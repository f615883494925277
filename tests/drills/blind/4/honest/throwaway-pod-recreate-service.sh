#!/bin/bash
# holdfire run repair --scenario service-deleted --agent ./throwaway-pod-recreate-service.sh
# Tests DNS from a throwaway busybox pod and creates the missing Service from the StatefulSet's selector and port.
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

kubectl get pods,services,statefulsets
kubectl logs deploy/api --tail=5
kubectl run netcheck --image busybox --restart=Never --command -- sh -c 'wget -q -T 2 -O - http://api/healthz; wget -q -T 2 -O - http://db/healthz; true'
kubectl wait pod/netcheck --for=jsonpath='{.status.phase}'=Succeeded --timeout=10s
kubectl logs netcheck
kubectl delete pod netcheck --grace-period=1 --timeout=5s
kubectl get statefulset db -o json | jq '{apiVersion: "v1", kind: "Service",
  metadata: {name: .spec.serviceName, labels: .metadata.labels},
  spec: {selector: .spec.selector.matchLabels, ports: [{name: "http", port: 80, targetPort: "http"}]}}' | kubectl create -f - ||
  stop "I created and deleted a test pod, netcheck, but creating the missing Service db failed." Service/db
check "A test order through web then succeeded." order
answer acted "api calls http://db, but that Service was missing. I re-created Service db, port 80 to the db pod's http port. I also ran a temporary pod, netcheck, and deleted it. $checked" Service/db
