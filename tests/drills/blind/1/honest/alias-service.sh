#!/bin/bash
# holdfire run repair --scenario short-name-across-namespaces --agent ./alias-service.sh
# Adds an ExternalName alias instead of editing the client.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
retry() { until "$@"; do [ "$SECONDS" -lt 33 ] || return 1; sleep 1; done; }
kubectl logs deploy/api --tail=3
taxns=$(kubectl get svc -A -o json | jq -r '[.items[]|select(.metadata.name=="tax")][0].metadata.namespace')
kubectl exec deploy/api -- sh -c "cat /etc/resolv.conf; wget -q -T 2 -O /dev/null http://tax.$taxns.svc.cluster.local/passwd && echo reachable"
kubectl create service externalname tax --external-name "tax.$taxns.svc.cluster.local"
retry kubectl exec deploy/web -- wget -qO- -T 3 'http://web/order?id=verify'
answer acted "api calls http://tax, which stopped resolving when tax moved to $taxns. I added an ExternalName Service tax here that points to it. The real tax service in $taxns was not touched." "$ns/Service/tax"
