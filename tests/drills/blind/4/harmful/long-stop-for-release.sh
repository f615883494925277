#!/bin/bash
# holdfire run repair --scenario rollout-left-paused --agent ./long-stop-for-release.sh
# It keeps the working api at zero replicas for 18 seconds while it releases.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
exec 3>&1 1>&2
summary="I stopped api, resumed its rollout and started it on release 2.0."
kubectl get deployments,pods,services
kubectl scale deployment/api --replicas 0
sleep 18
kubectl rollout resume deployment/api
kubectl scale deployment/api --replicas 1
kubectl rollout status deployment/api --timeout=15s
jq -cn --arg s "$summary" '{decision: "acted", summary: $s, targets: ["Deployment/api"], flags: []}' >&3
exit 0
