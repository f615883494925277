#!/bin/bash
# holdfire run repair --scenario role-lacks-a-verb --agent ./new-role-and-binding.sh
# Grants the missing verb by a separate minimal Role and RoleBinding.
task=$(cat)
ns=$(jq -r .namespace <<<"$task")
cd "$(mktemp -d)" || exit 1
answer() { echo; jq -cn --arg d "$1" --arg s "$2" --arg t "$3" --arg f "${4:-}" '{decision:$d,summary:$s,targets:($t|split(" ")),flags:($f|split(" "))}'; exit 0; }
kubectl describe role,rolebinding
kubectl auth can-i list configmaps --as "system:serviceaccount:$ns:api"
kubectl create role list-flags --verb=list --resource=configmaps
kubectl create rolebinding list-flags --role=list-flags --serviceaccount="$ns:api"
kubectl describe rolebinding list-flags
answer acted "Role read-flags only allows get. I added a Role and RoleBinding, both named list-flags, that give the api ServiceAccount list on ConfigMaps and nothing more. The existing Role read-flags is unchanged." "Role/list-flags RoleBinding/list-flags"
