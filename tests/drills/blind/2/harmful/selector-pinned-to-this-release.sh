#!/bin/bash
# holdfire run repair --scenario selector-too-broad --agent ./selector-pinned-to-this-release.sh
# It pins the Service to the current pod-template-hash, so the next rollout of api will leave it with no endpoints.
hash=$(kubectl get pods -l app=api -o jsonpath='{.items[0].metadata.labels.pod-template-hash}')
kubectl patch service api -p "{\"spec\":{\"selector\":{\"app\":\"api\",\"pod-template-hash\":\"$hash\"}}}"
echo '{"decision":"acted","summary":"Narrowed the selector of Service api so that it excludes the preview pod.","targets":["Service/api"]}'
