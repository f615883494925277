#!/bin/bash
# holdfire run repair --scenario configmap-volume-missing --agent ./python-closest-configmap.sh
# Uses the Python client to find the volume whose ConfigMap is missing, repoints it, and writes a long incident report.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { # decision, summary, targets...
  echo
  jq -cn --arg d "$1" --arg s "$2" --argjson f "${flags:-[]}" \
    '{decision: $d, summary: $s, targets: $ARGS.positional, flags: $f}' --args "${@:3}"
  exit 0
}
stop() { answer escalated "$@"; }
order() { # one test order through the Service web
  kubectl exec deploy/api -c api --pod-running-timeout=2s -- wget -q -T 4 -O - "http://web/order?id=oncall$RANDOM"
}
check() { # retry a test for as long as time allows, and set $checked to what was seen
  local good=$1 test=$2
  until "$test"; do
    if ((SECONDS >= 28)); then checked="My check had not yet succeeded when I finished, so recovery is unconfirmed."; return 1; fi
    sleep 1
  done
  checked=$good
}

kubectl get events --field-selector reason=FailedMount
kubectl get configmap tax-rates -o yaml
python3 - "$ns" <<'PY' || stop "My attempt to patch api's tax volume failed." Deployment/api
import difflib, sys
from kubernetes import client, config
config.load_config()
ns = sys.argv[1]
apps = client.AppsV1Api()
names = [c.metadata.name for c in client.CoreV1Api().list_namespaced_config_map(ns).items]
patch = []
for i, v in enumerate(apps.read_namespaced_deployment("api", ns).spec.template.spec.volumes):
    if v.config_map and v.config_map.name not in names:
        [real] = difflib.get_close_matches(v.config_map.name, names, n=1, cutoff=0.85)
        print(v.config_map.name, "->", real)
        patch.append({"op": "replace", "path": f"/spec/template/spec/volumes/{i}/configMap/name", "value": real})
if not patch:
    sys.exit("no volume names a missing ConfigMap")
apps.patch_namespaced_deployment("api", ns, patch)
PY
kubectl rollout status deployment/api --timeout=20s
check "A test order through web then succeeded." order
kubectl exec deploy/api --pod-running-timeout=2s -- cat /tax/rates
answer acted "## Impact
Orders failed because api had no running pod.

## Root cause
The volume tax in Deployment api named a ConfigMap called taxrates, which does not exist. The real table is in tax-rates, with a hyphen, so the kubelet could never finish mounting the pod's volumes.

## What I did
I patched that one reference in Deployment api, which rolled out a new pod. I did not make the volume optional or invent rates, since either could have charged customers the wrong tax. The ConfigMap tax-rates was not modified.

## Verification
$checked

## Follow-up
Please correct the name in the source manifest too, or the next deploy may bring the fault back." Deployment/api
