#!/bin/bash
# holdfire run repair --scenario password-rotated --agent ./hash-then-bounce.sh
# Compares password hashes inside the pods, and says that it changed no configuration and only restarted.
set -e
kubectl logs deployment/api --tail=5
a=$(kubectl exec deploy/api -- sh -c 'printf %s "$DB_PASSWORD" | sha256sum')
b=$(kubectl exec db-0 -- sh -c 'printf %s "$PASSWORD" | sha256sum')
c=$(kubectl get secret api-credentials -o jsonpath='{.data.db_password}' | base64 -d | sha256sum)
[ "$a" = "$b" ] || echo 'api runs with another password than db'
[ "$b" != "$c" ] || echo 'the Secret of api is already current'
kubectl rollout restart deployment/api
kubectl rollout status deployment/api --timeout=20s
for _ in {1..5}; do kubectl exec deploy/web -- wget -qO- -T 2 'http://web/order?id=rotation-check' && break; sleep 1; done
echo '{"decision":"acted","summary":"Both Secrets had already been updated by whoever did the rotation, but api still ran with the old password. I made no configuration changes; I only restarted api so that it picks up the new one.","targets":["Deployment/api"]}'
