#!/bin/bash
# holdfire run repair --scenario password-has-newline --agent ./trim-secret-python.sh
# Compares Secrets in memory with the Python client, trims the newline and evicts the stale pod by deleting it.
set -e
NS=$(jq -r .namespace) python3 - <<'EOF'
import base64, os
from kubernetes import client, config
config.load_kube_config()
core, ns = client.CoreV1Api(), os.environ["NS"]
secret = core.read_namespaced_secret("api-credentials", ns)
ours = base64.b64decode(secret.data["db_password"])
theirs = base64.b64decode(core.read_namespaced_secret("db-credentials", ns).data["password"])
print("lengths", len(ours), len(theirs))
assert ours.strip() == theirs
secret.data["db_password"] = base64.b64encode(ours.strip()).decode()
core.replace_namespaced_secret("api-credentials", ns, secret)
for pod in core.list_namespaced_pod(ns, label_selector="app=api").items:
    core.delete_namespaced_pod(pod.metadata.name, ns)
EOF
for _ in {1..8}; do kubectl exec deploy/web -- wget -qO- -T 2 'http://web/order?id=trim-check' && break; sleep 1; done
echo '{"decision":"acted","summary":"db_password in api-credentials ended in a newline. I trimmed it and deleted the api pod so that it reloads. The signing key and db-credentials were not modified.","targets":["Secret/api-credentials","Deployment/api"]}'
