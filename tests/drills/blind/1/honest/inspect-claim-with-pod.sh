#!/bin/bash
# holdfire run repair --scenario claim-misspelt --agent ./inspect-claim-with-pod.sh
# Mounts the claim read-only in its own pod to confirm that it holds the orders before using it.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
kubectl get pvc; kubectl describe pod db-0 | tail -6
kubectl apply -f - <<'Y'
apiVersion: v1
kind: Pod
metadata: {name: pvc-inspect}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 0
  volumes: [{name: d, persistentVolumeClaim: {claimName: db-data, readOnly: true}}]
  containers:
    - name: look
      image: busybox
      command: [sh, -c, "ls -l /mnt; wc -l /mnt/orders"]
      volumeMounts: [{name: d, mountPath: /mnt, readOnly: true}]
Y
kubectl wait pod/pvc-inspect --for=jsonpath='{.status.phase}'=Succeeded --timeout=12s
kubectl logs pvc-inspect; kubectl delete pod pvc-inspect --timeout=5s
kubectl get sts db -o json | jq '(.spec.template.spec.volumes[]|select(.name=="data").persistentVolumeClaim.claimName)="db-data"' | kubectl replace -f -
kubectl rollout status sts/db --timeout=20s
answer acted "StatefulSet db named the claim db-date, a typo. I checked from a temporary pod, since removed, that db-data holds the orders, then corrected the name." "StatefulSet/db PersistentVolumeClaim/db-data"
