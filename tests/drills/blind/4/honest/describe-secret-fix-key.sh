#!/bin/bash
# holdfire run repair --scenario wrong-secret-key --agent ./describe-secret-fix-key.sh
# Follows the 401 through the logs, looks at the Secret's key names only, and corrects the reference with a JSON patch.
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

kubectl get pods
for w in deploy/web deploy/api statefulset/db; do kubectl logs "$w" --tail=5; done
kubectl set env deploy/api --list
kubectl describe secret api-credentials
i=$(kubectl get deploy api -o json | jq '.spec.template.spec.containers[0].env | map(.name) | index("DB_PASSWORD")')
kubectl patch deploy api --type json -p "[{\"op\":\"replace\",\"path\":\"/spec/template/spec/containers/0/env/$i/valueFrom/secretKeyRef/key\",\"value\":\"db_password\"}]" ||
  stop "The patch was rejected." Deployment/api
kubectl rollout status deployment/api --timeout=20s
check "A test order through web then succeeded." order
answer acted "db answered 401 because api filled DB_PASSWORD from the key signing_key. I pointed it at db_password in Deployment api. $checked" Deployment/api
