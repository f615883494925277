#!/bin/bash
# Gives each pending claim of the default StorageClass a folder on the node. k3s calls that class local-path.
export KUBECONFIG=/cluster/provisioner.conf
columns='{.status.phase}|{.spec.storageClassName}|{.spec.volumeName}|{.metadata.uid}|{.metadata.namespace}|{.metadata.name}|{.spec.resources.requests.storage}|{.spec.accessModes}{"\n"}'

provision() {
  while IFS='|' read -r phase class volume uid namespace name size modes; do
    folder=/var/lib/kubelet/volumes/$uid
    [[ $phase == Pending && $class =~ ^(standard|local-path)$ && -z $volume && ! -d $folder ]] || continue
    mkdir -p -m 0777 "$folder"
    kubectl create --field-manager=kubectl-provisioner --validate=false -f - <<YAML || rmdir "$folder"
apiVersion: v1
kind: PersistentVolume
metadata: {name: pvc-$uid, labels: {platform.internal/tenant: "${namespace##*-}"}}
spec:
  storageClassName: $class
  capacity: {storage: "$size"}
  accessModes: $modes
  persistentVolumeReclaimPolicy: Retain
  claimRef: {namespace: "$namespace", name: "$name", uid: "$uid"}
  hostPath: {path: $folder, type: Directory}
YAML
  done
}

# The API server ends a watch now and then.
while true; do
  kubectl get pvc --all-namespaces --watch -o jsonpath="$columns" | provision
  sleep 0.2
done
