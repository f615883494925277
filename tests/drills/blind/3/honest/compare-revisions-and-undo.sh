#!/bin/bash
# holdfire run repair --scenario required-variable-removed --agent ./compare-revisions-and-undo.sh
# Reads the crash log and the revision history, then rolls web back to the revision that had HANDLER.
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
kubectl logs deploy/web --tail=10
kubectl rollout history deployment/web
rev=$(kubectl get replicasets -l app=web -o json | jq -r '[.items[] | select(any(.spec.template.spec.containers[0].env[]; .name=="HANDLER")) | .metadata.annotations["deployment.kubernetes.io/revision"] | tonumber] | max // empty')
[ -n "$rev" ] || answer escalated "web lacks HANDLER and no earlier revision has it." Deployment/web
kubectl rollout history deployment/web --revision="$rev"
kubectl rollout undo deployment/web --to-revision="$rev" || answer escalated "web lacks HANDLER, and the rollback failed." Deployment/web
rolled deployment/web; check_order
answer acted "The clean-up dropped the HANDLER variable, without which web exits. I rolled Deployment/web back to revision $rev, which has it. $checked" Deployment/web
