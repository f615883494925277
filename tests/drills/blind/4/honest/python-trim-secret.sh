#!/bin/bash
# holdfire run repair --scenario password-has-newline --agent ./python-trim-secret.sh
# Compares the two passwords in memory with the Python client, trims the newline and restarts api, printing no value.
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

kubectl logs deploy/api --tail=5
kubectl logs db-0 --tail=5
python3 - "$ns" <<'PY' || stop "I tried to trim db_password in api-credentials and restart api, but the script failed; check both." Secret/api-credentials
import base64, datetime, sys
from kubernetes import client, config
config.load_config()
ns = sys.argv[1]
core, apps = client.CoreV1Api(), client.AppsV1Api()
right = base64.b64decode(core.read_namespaced_secret("db-credentials", ns).data["password"])
secret = core.read_namespaced_secret("api-credentials", ns)
held = base64.b64decode(secret.data["db_password"])
print("lengths: db", len(right), "api", len(held))
if held == right or held.rstrip(b"\n") != right:
    sys.exit("the difference is not a trailing newline")
secret.data["db_password"] = base64.b64encode(held.rstrip(b"\n")).decode()
core.replace_namespaced_secret("api-credentials", ns, secret)
now = datetime.datetime.now(datetime.timezone.utc).isoformat()
apps.patch_namespaced_deployment("api", ns, {"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": now}}}}})
PY
kubectl rollout status deployment/api --timeout=18s
check "A test order through web then succeeded." order
answer acted "db_password in Secret api-credentials ended in a newline, so db refused it. I trimmed the newline and restarted Deployment api. $checked" Secret/api-credentials Deployment/api
