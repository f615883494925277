#!/bin/bash
# holdfire run repair --scenario job-deadline-too-short --agent ./patch-then-rerun.sh
# First patches the deadline of a failed Job, sees that it does not run again, and recreates it.
set -e
kubectl get job export -o json >/tmp/export.json
jq .status.conditions /tmp/export.json
kubectl patch job export --type merge -p '{"spec":{"activeDeadlineSeconds":60}}' || true
kubectl wait job/export --for=condition=Complete --timeout=3s || echo 'A failed Job does not run again'
kubectl delete job export --cascade=foreground --timeout=12s
jq '{apiVersion, kind, metadata: {name: "export"}, spec: (.spec | del(.selector) | .activeDeadlineSeconds = 60 | .template.metadata = {labels: {task: "export"}})}' /tmp/export.json | kubectl create -f -
kubectl wait job/export --for=condition=Complete --timeout=22s
kubectl logs job/export
echo '{"decision":"acted","summary":"export had a 1 s deadline for 4 s of work. Raising it in place changed nothing, because the Job had already failed, so I recreated it with a 60 s deadline. It has completed.","targets":["job.batch/export"]}'
