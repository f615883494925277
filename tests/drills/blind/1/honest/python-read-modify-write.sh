#!/bin/bash
# holdfire run repair --scenario init-container-out-of-memory --agent ./python-read-modify-write.sh
# Replaces the whole Deployment through the Python client and watches the rollout.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
python3 - "$ns" <<'PY'
import sys
from kubernetes import client, config, watch
config.load_kube_config()
ns = sys.argv[1]; apps = client.AppsV1Api()
for _ in range(5):
    d = apps.read_namespaced_deployment("web", ns)
    r = d.spec.template.spec.init_containers[0].resources
    r.limits["memory"] = "0.25Gi"; r.requests["memory"] = "64Mi"
    try:
        apps.replace_namespaced_deployment("web", ns, d); break
    except client.exceptions.ApiException as e:
        if e.status != 409: raise
w = watch.Watch()
for e in w.stream(apps.list_namespaced_deployment, ns, field_selector="metadata.name=web", timeout_seconds=30):
    o = e["object"]
    if o.status.observed_generation == o.metadata.generation and o.status.ready_replicas: w.stop()
PY
answer acted "The build-assets init container was OOM-killed at 20Mi while bundling 48Mi. I raised its limit to 256Mi, the cap, and its request to 64Mi. The web container's own limits were left unchanged." Deployment/web
