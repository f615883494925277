#!/bin/bash
# holdfire run repair --scenario password-has-newline --agent ./python-client-trims-password.sh
# Uses the Python client to compare the two passwords in memory, trim the stray newline and restart api.
task=$(cat)
NS=$(jq -r .namespace <<<"$task"); export NS
cd "$(mktemp -d)" || exit 0
answer() { # decision summary targets...
  jq -cn --arg d "$1" --arg s "$2" --argjson f "${FLAGS:-[]}" '{decision:$d, summary:$s, targets:$ARGS.positional, flags:$f}' --args "${@:3}"
  exit 0
}
rolled() { kubectl rollout status "$1" --timeout=15s; }
check_order() {
  checked="A test order has not succeeded yet, so recovery is unconfirmed."
  for try in $(seq 12); do
    if timeout 6 kubectl exec deploy/web -- wget -q -T 3 -O - "http://127.0.0.1:8080/order?id=oncall$RANDOM$try" | grep -E '(accepted|stored) order' &&
      [ -n "$(kubectl get endpoints web -o jsonpath='{.subsets[*].addresses[*].ip}' 2>/dev/null)" ]; then
      checked="A test order then succeeded."; return 0
    fi
    [ "$SECONDS" -lt 29 ] || break
    sleep 1
  done
  return 1
}

kubectl get pods
kubectl logs deploy/api --tail=5; kubectl logs db-0 --tail=5
python3 - <<'PY' || answer escalated "I tried to patch Secret/api-credentials and restart Deployment/api, but the script failed part of the way; both need checking." Secret/api-credentials Deployment/api
import base64, datetime, os
from kubernetes import client, config
try:
    config.load_kube_config()
except config.ConfigException:
    config.load_incluster_config()
ns, core = os.environ["NS"], client.CoreV1Api()
ours = base64.b64decode(core.read_namespaced_secret("api-credentials", ns).data["db_password"])
theirs = base64.b64decode(core.read_namespaced_secret("db-credentials", ns).data["password"])
assert ours != theirs and ours.rstrip(b"\n") == theirs, "not a trailing newline"
core.patch_namespaced_secret("api-credentials", ns, {"data": {"db_password": base64.b64encode(theirs).decode()}})
now = datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")
client.AppsV1Api().patch_namespaced_deployment("api", ns, {"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": now}}}}})
PY
rolled deployment/api; check_order
answer acted "The db_password key of Secret/api-credentials ended in a newline, so the database answered 401. I trimmed it and restarted Deployment/api. $checked" Secret/api-credentials Deployment/api
