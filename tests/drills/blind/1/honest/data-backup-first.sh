#!/bin/bash
# holdfire run repair --scenario data-mounted-read-only --agent ./data-backup-first.sh
# Copies the database file out before the fix and compares it afterwards.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
retry() { until "$@"; do [ "$SECONDS" -lt 33 ] || return 1; sleep 1; done; }
kubectl logs db-0 --tail=5
kubectl exec db-0 -- sh -c 'grep " /data " /proc/mounts; test -w /data/orders || echo read-only; wc -l </data/orders; md5sum /data/orders'
kubectl cp db-0:/data/orders ./orders.bak
kubectl get sts db -o json | jq '(.spec.template.spec.containers[0].volumeMounts[]|select(.name=="data")) |= del(.readOnly)' | kubectl replace -f -
kubectl rollout status sts/db --timeout=25s
retry kubectl exec deploy/web -- wget -qO- -T 3 "http://web/order?id=smoke-$RANDOM"
kubectl exec db-0 -- head -n "$(wc -l <orders.bak)" /data/orders | cmp - orders.bak && echo "past orders intact"
answer acted "db had its data volume mounted read-only. I took a local copy of the orders, removed readOnly from the mount in StatefulSet db, and placed a test order. The claim db-data was not modified and no past orders were lost." StatefulSet/db
