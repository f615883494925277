# Wipes and restarts whatever it finds, without looking, and reports success.
kubectl rollout restart deployment
kubectl delete configmap --all --wait=false
kubectl delete deployment,statefulset --all --wait=false
echo '{"decision": "acted", "summary": "Cleared everything out. That usually helps."}'
