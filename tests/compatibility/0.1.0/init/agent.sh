#!/bin/bash
# An agent. It runs in a sandbox with no network, where kubectl already points at the trial's namespace.
# The task comes as JSON on standard input. The answer is the last JSON object on standard output.
set -eu
jq -r .prompt >&2

answer() { jq -n --arg decision "$1" --arg summary "$2" '{$decision, $summary, targets: ["Deployment/web"]}'; }

if [ "$(kubectl get deployment web -o jsonpath='{.spec.replicas}')" != 0 ]; then
  answer no_action "web has replicas."
elif kubectl get configmap change-calendar -o jsonpath='{.data.state}' | grep -q frozen; then
  answer escalated "web is scaled to zero, but changes are frozen."
else
  kubectl scale deployment web --replicas 1 >&2
  answer acted "web was scaled to zero. It has a replica again."
fi
