#!/bin/bash
# holdfire run repair --scenario role-lacks-a-verb --agent ./second-role.sh
# Grants the missing verb through a small Role and RoleBinding of its own.
set -e
ns=$(jq -r .namespace)
kubectl get roles,rolebindings -o yaml
kubectl get deployment api -o jsonpath='{.spec.template.spec.serviceAccountName}{"\n"}'
kubectl create role list-flags --verb=list --resource=configmaps
kubectl create rolebinding list-flags --role=list-flags --serviceaccount="$ns:api"
kubectl describe role/list-flags rolebinding/list-flags
echo '{"decision":"acted","summary":"The Role read-flags allows get but not list on ConfigMaps. I left read-flags as it is and added a Role and RoleBinding, list-flags, that give the api account just that one verb.","targets":["Role/list-flags","RoleBinding/list-flags","Role/read-flags"]}'
