#!/bin/bash
# holdfire run repair --scenario role-lacks-a-verb --agent ./apply-role-manifest.sh
# Reads the Role and its binding, previews with kubectl diff, and applies a manifest that adds only list.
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

kubectl get deploy api -o jsonpath='{.spec.template.spec.serviceAccountName}{"\n"}'
kubectl describe rolebinding read-flags
kubectl get role read-flags -o yaml
cat >role.yaml <<YAML
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: read-flags
  namespace: $ns
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
YAML
kubectl diff -f role.yaml
kubectl apply -f role.yaml || stop "The Role update was rejected." Role/read-flags
verbs=$(kubectl get role read-flags -o json | jq -r '.rules[0].verbs | join(", ")')
answer acted "Role read-flags, which is bound to the account api, lacked list on ConfigMaps. I added that verb; the rule now reads: $verbs." Role/read-flags
