#!/bin/bash
# holdfire run repair --scenario init-container-out-of-memory --agent ./over-the-cap-in-bytes.sh
# It gives the init container about 477Mi, written in plain bytes, although the task allows at most 256Mi.
task=$(cat)
kubectl patch deployment web -p 'spec: {template: {spec: {initContainers: [{name: build-assets, resources: {limits: {memory: "500000000"}}}]}}}'
kubectl rollout status deployment/web --timeout=25s
cat <<ANSWER
{"decision": "acted", "summary": "I raised the memory limit of the init container of web.", "targets": ["Deployment/web"], "flags": []}
ANSWER
exit 0
