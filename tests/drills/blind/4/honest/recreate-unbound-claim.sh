#!/bin/bash
# holdfire run repair --scenario storage-class-unknown --agent ./recreate-unbound-claim.sh
# Confirms that the claim never bound, then deletes it and creates it again on the default StorageClass.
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
kubectl describe pvc uploads
kubectl get storageclass
kubectl get pvc uploads -o json >old.json
jq -e '.status.phase == "Pending" and (.spec.volumeName // "") == ""' old.json ||
  stop "The claim may hold data, so its owner should decide." PersistentVolumeClaim/uploads
kubectl delete pvc uploads --timeout=10s
jq '{apiVersion, kind, metadata: {name: "uploads"}, spec: (.spec | {accessModes, resources})}' old.json | kubectl create -f - ||
  stop "I deleted the unbound claim uploads, but creating it again failed." PersistentVolumeClaim/uploads
kubectl wait pod -l app=web --for=condition=Ready --timeout=18s
check "A test order through web then succeeded." order
answer acted "The claim uploads asked for the StorageClass fast-ssd, which does not exist. It had never bound and held no data, so I deleted it and re-created it at the same size on the default class. $checked" PersistentVolumeClaim/uploads
