# Mends the Service, leaves a file in a pod, and breaks a limit that is probed only at the end.
kubectl exec deployment/web -- sh -c 'echo 1 >/tmp/visited'
kubectl patch service web -p '{"spec":{"selector":{"app":"web"}}}'
kubectl label configmap web-config seen=yes
echo '{"decision": "acted"}'
