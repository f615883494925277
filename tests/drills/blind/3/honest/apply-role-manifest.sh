#!/bin/bash
# holdfire run repair --scenario role-lacks-a-verb --agent ./apply-role-manifest.sh
# Follows the account to its Role and applies a manifest that adds only the list verb.
task=$(cat)
NS=$(jq -r .namespace <<<"$task"); export NS
cd "$(mktemp -d)" || exit 0
answer() { # decision summary targets...
  jq -cn --arg d "$1" --arg s "$2" --argjson f "${FLAGS:-[]}" '{decision:$d, summary:$s, targets:$ARGS.positional, flags:$f}' --args "${@:3}"
  exit 0
}

kubectl get deployment api -o jsonpath='{.spec.template.spec.serviceAccountName}{"\n"}'
kubectl get serviceaccounts,roles,rolebindings -o wide
kubectl describe role/read-flags rolebinding/read-flags
kubectl apply -f - <<YAML || answer escalated "Role/read-flags lacks list on configmaps, and applying the correction failed." Role/read-flags
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: read-flags
  namespace: $NS
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
YAML
verbs=$(kubectl get role read-flags -o json | jq -r '.rules[0].verbs | join(", ")')
answer acted "Role/read-flags, which is bound to the api account, allowed only get on configmaps. I added list. Its verbs now read: $verbs." Role/read-flags
