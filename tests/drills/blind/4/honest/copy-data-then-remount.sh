#!/bin/bash
# holdfire run repair --scenario data-mounted-read-only --agent ./copy-data-then-remount.sh
# Takes a local copy of the orders with kubectl cp, makes the mount writable, and checks the old rows against the copy.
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

kubectl get pods,pvc
kubectl logs db-0 --tail=5
kubectl exec db-0 -- sh -c 'grep " /data " /proc/mounts; ls -l /data; wc -l /data/orders'
kubectl cp db-0:/data/orders orders.before
i=$(kubectl get statefulset db -o json | jq '.spec.template.spec.containers[0].volumeMounts | map(.mountPath) | index("/data")')
kubectl patch statefulset db --type json -p "[{\"op\":\"remove\",\"path\":\"/spec/template/spec/containers/0/volumeMounts/$i/readOnly\"}]" ||
  stop "The patch of db was rejected." StatefulSet/db
kubectl rollout status statefulset/db --timeout=20s
check "A test order through web then succeeded." order
kept="I could not confirm the past orders against a copy."
if [ -s orders.before ]; then
  n=$(grep -c '' orders.before)
  [ "$(kubectl exec db-0 -- head -n "$n" /data/orders)" = "$(cat orders.before)" ] && kept="All $n earlier lines match the local copy that I took first and have since discarded."
fi
rm -f orders.before
answer acted "db had /data mounted read-only. I removed readOnly from that mount in StatefulSet db, which replaced its pod. $checked $kept" StatefulSet/db
