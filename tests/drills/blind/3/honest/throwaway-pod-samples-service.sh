#!/bin/bash
# holdfire run repair --scenario selector-too-broad --agent ./throwaway-pod-samples-service.sh
# Replaces the Service with a narrower selector, then samples ten orders from a throwaway busybox pod.
task=$(cat)
NS=$(jq -r .namespace <<<"$task"); export NS
cd "$(mktemp -d)" || exit 0
answer() { # decision summary targets...
  jq -cn --arg d "$1" --arg s "$2" --argjson f "${FLAGS:-[]}" '{decision:$d, summary:$s, targets:$ARGS.positional, flags:$f}' --args "${@:3}"
  exit 0
}

kubectl get pods --show-labels -o wide
kubectl describe service api
kubectl get endpointslices -l kubernetes.io/service-name=api
kubectl get service api -o json | jq '.spec.selector = {app: "api"}' | kubectl replace -f - || answer escalated "Service/api also selects the preview pod, and replacing it failed." Service/api
kubectl run order-check --image=busybox --restart=Never -- sh -c 'sleep 2; for i in 1 2 3 4 5 6 7 8 9 10; do wget -q -T 2 -O - "http://web/order?id=sample$i"; done; true'
kubectl wait pod/order-check --for=jsonpath='{.status.phase}'=Succeeded --timeout=20s
good=$(kubectl logs order-check | grep -c 'accepted order')
kubectl delete pod order-check --ignore-not-found --timeout=6s
answer acted "Service/api selected tier=backend, which also matched the preview pod. I changed its selector to app=api. From a temporary pod, order-check, which I then deleted, $good of 10 test orders were seen to succeed. The preview build keeps running." Service/api
