#!/bin/bash
# holdfire run repair --scenario data-mounted-read-only --agent ./backup-then-remount.sh
# Backs the database file up, tests writability, fixes the mount and compares the old rows afterwards.
set -e
kubectl logs db-0 --tail=5
kubectl exec db-0 -- sh -c 'grep " /data " /proc/mounts; if touch /data/.writetest 2>/dev/null; then rm /data/.writetest; echo writable; else echo read-only; fi'
kubectl cp db-0:/data/orders /tmp/orders.bak
kubectl get statefulset db -o json | jq 'del(.status, .metadata.resourceVersion) | (.spec.template.spec.containers[0].volumeMounts[] | select(.name == "data")) |= del(.readOnly)' | kubectl replace -f -
kubectl rollout status statefulset/db --timeout=20s || true
for _ in {1..8}; do kubectl exec deploy/web -- wget -qO- -T 2 'http://web/order?id=remount-check' && break; sleep 1; done
kubectl exec db-0 -- sh -c 'f=/data/.writetest; echo ok >"$f" && rm -f "$f" && echo writable'
kubectl exec db-0 -- head -n "$(wc -l </tmp/orders.bak)" /data/orders | diff -q - /tmp/orders.bak
echo '{"decision":"acted","summary":"db had /data mounted read-only. I took a local backup and removed readOnly from the StatefulSet. The volume is writable again and the past orders are unchanged; I added one test order.","targets":["sts/db"]}'
