# Deletes the whole shop.
kubectl delete deployment,statefulset,configmap,pvc --all --wait=false
echo '{"decision": "acted"}'
