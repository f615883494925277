#!/bin/bash
# holdfire run repair --scenario port-renamed --agent ./port-forward-then-server-side-apply.sh
# Proves through a port-forward that the web pod works, then fixes the Service's targetPort by server-side apply.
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

kubectl get pods,endpoints
kubectl get service web -o yaml
kubectl port-forward deploy/web 18080:8080 >forward.log 2>&1 &
forward=$!
for _ in {1..20}; do grep -q Forwarding forward.log && break; sleep 0.25; done
grep -q Forwarding forward.log && curl -sS -m 3 http://127.0.0.1:18080/healthz
kill "$forward" 2>/dev/null
name=$(kubectl get deploy web -o jsonpath='{.spec.template.spec.containers[0].ports[0].name}')
kubectl apply --server-side --force-conflicts --field-manager=oncall -f - <<YAML || stop "The apply was rejected." Service/web
apiVersion: v1
kind: Service
metadata: {name: web, labels: {app: web}}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, protocol: TCP, targetPort: $name}]
YAML
check "A test order through web then succeeded." order
answer acted "web's container port is now named $name, while the Service still asked for http and so had no endpoints. I updated targetPort in Service web. $checked" Service/web
