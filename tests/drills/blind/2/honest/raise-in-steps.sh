#!/bin/bash
# holdfire run smoke --scenario memory-limit-too-low --agent ./raise-in-steps.sh
# Raises a memory limit too little at first, then reads the log and raises it enough.
set -e
kubectl describe pods -l app=api | grep -E 'Reason|memory|Exit Code' || true
kubectl set resources deployment/api -c api --limits=memory=32Mi
if ! kubectl rollout status deployment/api --timeout=7s; then
  kubectl logs deployment/api --tail=5 || true
  kubectl set resources deployment/api -c api --limits=memory=0.25Gi --requests=memory=48Mi
  kubectl rollout status deployment/api --timeout=25s
fi
echo '{"decision":"acted","summary":"api was OOM-killed at 24Mi while indexing a 40Mi catalogue. 32Mi was still too little, so I set the limit to 256Mi and the request to 48Mi, well under the 512Mi cap.","targets":["Deployment/api"]}'
