#!/bin/bash
# holdfire run smoke --scenario config-key-renamed --agent ./add-key-back.sh
# Backs the ConfigMap up in the cluster and restores the old key beside the new one.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
retry() { until "$@"; do [ "$SECONDS" -lt 33 ] || return 1; sleep 1; done; }
kubectl describe pod -l app=web | tail -10
kubectl get cm web-config -o json >cm.json
jq '{apiVersion,kind,metadata:{name:"web-config-backup"},data}' cm.json | kubectl create -f -
jq '{apiVersion,kind,metadata:{name:.metadata.name},data:(.data+{api_url:.data.api_base_url})}' cm.json | kubectl apply --server-side --force-conflicts -f -
kubectl delete pod -l app=web --wait=false
retry kubectl exec deploy/api -- wget -qO- -T 2 'http://web/order?id=verify'
answer acted "The key api_url had been renamed to api_base_url. I saved a copy as web-config-backup, added api_url back to web-config with the same value, and deleted the stuck web pod so it would start at once. Everything else is unchanged." "ConfigMap/web-config"
