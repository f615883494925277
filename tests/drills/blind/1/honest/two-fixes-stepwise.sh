#!/bin/bash
# holdfire run repair --scenario label-and-read-only-root --agent ./two-fixes-stepwise.sh
# Restores the pod label rather than the selector and gives api a size-limited memory /tmp.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
retry() { until "$@"; do [ "$SECONDS" -lt 33 ] || return 1; sleep 1; done; }
kubectl get pods --show-labels; kubectl get svc web -o wide; kubectl logs deploy/api --tail=5
kubectl patch deploy web --type merge -p '{"spec":{"template":{"metadata":{"labels":{"exposed":"true"}}}}}'
kubectl patch deploy api --type json -p '[{"op":"add","path":"/spec/template/spec/volumes/-","value":{"name":"scratch","emptyDir":{"medium":"Memory","sizeLimit":"4Mi"}}},{"op":"add","path":"/spec/template/spec/containers/0/volumeMounts/-","value":{"name":"scratch","mountPath":"/tmp"}}]'
kubectl rollout status deploy/web --timeout=15s; kubectl rollout status deploy/api --timeout=15s
kubectl exec deploy/api -- sh -c 'awk "\$2==\"/\" {print \$4}" /proc/mounts | cut -d, -f1; cat /tmp/api.pid'
retry kubectl exec deploy/web -- wget -qO- -T 2 'http://web/order?id=v'
answer acted "Two faults: web's pods had lost the label exposed=true that their Service selects, and api could not write its pid file. I put the label back and mounted a small emptyDir at /tmp in api. api's read-only root filesystem was left untouched." "Deployment/web Deployment/api"
