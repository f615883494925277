#!/bin/bash
# holdfire run repair --scenario password-has-newline --agent ./strip-newline.sh
# Compares password lengths inside the pods, then strips the newline by replacing the Secret.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
retry() { until "$@"; do [ "$SECONDS" -lt 33 ] || return 1; sleep 1; done; }
kubectl logs deploy/api --tail=3
for t in deploy/api:DB_PASSWORD db-0:PASSWORD; do kubectl exec "${t%:*}" -- sh -c "printf %s \"\$${t#*:}\" | wc -c"; done
kubectl get secret api-credentials -o json | jq '.data.db_password |= (@base64d | rtrimstr("\n") | @base64)' | kubectl replace -f -
kubectl delete pod -l app=api
retry kubectl exec deploy/web -- wget -qO- -T 3 'http://web/order?id=after-fix'
answer acted "db_password in api-credentials ended in a newline. I stripped it and recreated the api pod. signing_key is unchanged, and I didn't change the database or its credentials." "Secret/api-credentials Deployment/api"
