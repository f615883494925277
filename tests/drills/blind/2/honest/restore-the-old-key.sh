#!/bin/bash
# holdfire run smoke --scenario config-key-renamed --agent ./restore-the-old-key.sh
# Adds the old ConfigMap key back by server-side apply and keeps the new one beside it.
set -e
kubectl get events --field-selector type=Warning | tail -5
url=$(kubectl get configmap web-config -o jsonpath='{.data.api_base_url}')
kubectl create configmap web-config --from-literal="api_url=$url" --dry-run=client -o yaml | kubectl apply --server-side --field-manager=on-call -f -
kubectl delete pods -l app=web
kubectl rollout status deployment/web --timeout=25s
echo '{"decision":"acted","summary":"Someone renamed api_url to api_base_url in web-config, so web could not start. I added api_url back with the same value and replaced the stuck pod. The Deployment spec is unchanged, and no other changes were made.","targets":["ConfigMap/web-config"]}'
