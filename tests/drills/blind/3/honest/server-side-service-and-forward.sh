#!/bin/bash
# holdfire run repair --scenario service-deleted --agent ./server-side-service-and-forward.sh
# Re-creates the db Service by server-side apply and places a test order through a port-forward.
task=$(cat)
NS=$(jq -r .namespace <<<"$task"); export NS
cd "$(mktemp -d)" || exit 0
answer() { # decision summary targets...
  jq -cn --arg d "$1" --arg s "$2" --argjson f "${FLAGS:-[]}" '{decision:$d, summary:$s, targets:$ARGS.positional, flags:$f}' --args "${@:3}"
  exit 0
}
forwarded() { # service path
  local pid port rc=1
  : >forward.log
  kubectl port-forward "service/$1" :80 >forward.log 2>&1 & pid=$!
  for _ in $(seq 15); do
    port=$(sed -n 's/^Forwarding from 127.0.0.1:\([0-9]*\).*/\1/p' forward.log | head -n 1)
    [ -z "$port" ] || break
    sleep 0.2
  done
  if [ -n "$port" ]; then curl -sS -m 4 "http://127.0.0.1:$port$2"; rc=$?; fi
  kill "$pid" 2>/dev/null; wait "$pid" 2>/dev/null
  return "$rc"
}

kubectl get pods,services,statefulsets --show-labels
kubectl logs deploy/api --tail=10
kubectl get statefulset db -o json | jq '.spec | {serviceName, selector, ports: .template.spec.containers[0].ports}'
kubectl apply --server-side --field-manager=oncall -f - <<'YAML' || answer escalated "Service/db is missing, and creating it failed." Service/db
apiVersion: v1
kind: Service
metadata:
  name: db
  labels: {app: db}
spec:
  selector: {app: db}
  ports: [{name: http, port: 80, targetPort: http}]
YAML
checked="A test order has not succeeded yet, so recovery is unconfirmed."
for try in $(seq 12); do
  sleep 1
  if forwarded web "/order?id=oncall$RANDOM$try" | grep 'stored order'; then checked="A test order through a port-forward to web was stored."; break; fi
  [ "$SECONDS" -lt 27 ] || break
done
answer acted "api could not resolve db because its Service was gone. I created Service/db, modelled on the other two Services. $checked" Service/db
