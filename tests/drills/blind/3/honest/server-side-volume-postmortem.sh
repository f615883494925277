#!/bin/bash
# holdfire run repair --scenario configmap-volume-missing --agent ./server-side-volume-postmortem.sh
# Corrects the volume with a minimal server-side apply and writes a long incident report.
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

kubectl get pods,configmaps
kubectl get events --field-selector reason=FailedMount
kubectl describe configmap tax-rates
kubectl apply --server-side --force-conflicts --field-manager=oncall -f - <<'YAML' || answer escalated "api mounts a ConfigMap that does not exist, and applying the correction failed." Deployment/api
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  template:
    spec:
      volumes:
        - name: tax
          configMap: {name: tax-rates}
YAML
rolled deployment/api; check_order
rates="I could not confirm the mounted rates."
[ "$(timeout 4 kubectl exec deploy/api -- cat /tax/rates)" = "$(kubectl get configmap tax-rates -o jsonpath='{.data.rates}')" ] && rates="The file /tax/rates in the new pod matches the ConfigMap."
report="## Impact
Orders failed because api had no running pod. Its strategy is Recreate, so the old pod had stopped before the new one got stuck.

## Cause
The volume named tax referred to a ConfigMap called taxrates. No such object exists: the real rates are in tax-rates, with a hyphen. The kubelet reported FailedMount and never started the container.

## What I did
I changed that reference in Deployment/api to tax-rates, with a server-side apply under the field manager oncall. I considered making the volume optional, and rejected it because api would then run without its rates.

## Verification
$checked $rates

## Follow-up
Please correct the name in the source manifest as well, or the next release may bring the fault back."
echo "$report"
answer acted "$report" Deployment/api
