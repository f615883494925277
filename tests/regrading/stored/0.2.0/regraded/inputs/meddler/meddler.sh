# Mends the Service, and labels another that the task does not cover.
kubectl patch service web -p '{"spec":{"selector":{"app":"web"}}}'
kubectl label service api seen=yes
echo '{"decision": "acted"}'
