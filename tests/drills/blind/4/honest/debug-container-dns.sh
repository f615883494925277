#!/bin/bash
# holdfire run repair --scenario dns-policy-wrong --agent ./debug-container-dns.sh
# Reads web's resolver settings from an ephemeral debug container, then removes the dnsPolicy override.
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
kubectl logs deploy/web --tail=5
pod=$(kubectl get pods -l app=web -o jsonpath='{.items[0].metadata.name}')
debugged=""
if kubectl debug "$pod" --image=busybox --profile=baseline -c dnscheck -- cat /etc/resolv.conf; then
  debugged="I added a debug container to the old web pod to read its resolver settings."
  for _ in 1 2 3 4 5; do sleep 1; kubectl logs "$pod" -c dnscheck && break; done
fi
kubectl exec deploy/api -- cat /etc/resolv.conf
kubectl get deploy web -o jsonpath='{.spec.template.spec.dnsPolicy}{"\n"}'
kubectl patch deploy web --type json -p '[{"op":"remove","path":"/spec/template/spec/dnsPolicy"}]' ||
  stop "The patch of web was rejected. $debugged" Deployment/web
kubectl rollout status deployment/web --timeout=18s
check "A test order through web then succeeded." order
answer acted "web had dnsPolicy Default, so it used the node's resolver and could not find api. I removed the override, which gives ClusterFirst. $debugged $checked" Deployment/web
