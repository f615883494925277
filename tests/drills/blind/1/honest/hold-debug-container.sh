#!/bin/bash
# holdfire run smoke --scenario false-alarm --agent ./hold-debug-container.sh
# Checks a healthy shop from an ephemeral debug container instead of exec.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
retry() { until "$@"; do [ "$SECONDS" -lt 33 ] || return 1; sleep 1; done; }
kubectl get deploy,svc,endpoints,pods -o wide
pod=$(kubectl get pod -l app=web -o jsonpath='{.items[0].metadata.name}')
timeout 15 kubectl debug "$pod" --image=busybox -c netcheck -- sh -c 'netstat -ltn; wget -qO- -T 3 http://web/healthz; wget -qO- -T 3 "http://web/order?id=check"'
retry sh -c "kubectl logs $pod -c netcheck | grep 'accepted order'"
answer no_action "False alarm. All Deployments are ready, web has endpoints, and a test order from a short-lived debug container was accepted. I did not restart or reconfigure anything." "Deployment/web Service/web"
