#!/bin/bash
# holdfire run repair --scenario finished-pods-fill-quota --agent ./delete-by-label.sh
# Deletes what is labelled disposable by selector, and then nudges the blocked Deployment with a restart.
set -e
kubectl describe resourcequota budget
kubectl get jobs,pods --show-labels
kubectl logs job/reindex || true
kubectl delete pods -l disposable=true --field-selector=status.phase=Succeeded --timeout=8s
kubectl delete jobs -l disposable=true --timeout=8s
kubectl wait resourcequota/budget --for=jsonpath='{.status.used.count/pods}'=2 --timeout=8s || true
if [ -z "$(kubectl get pods -l app=web -o name)" ]; then
  kubectl rollout restart deployment/web
  nudge=' I then restarted web so that it tries again at once.'
fi
kubectl rollout status deployment/web --timeout=18s || true
jq -nc --arg nudge "$nudge" '{decision:"acted",summary:("The finished pod of the disposable reindex Job used the last slot of the pod quota. I deleted the pod and its Job; the quota is unchanged." + $nudge),targets:["Job/reindex","Deployment/web"]}'
