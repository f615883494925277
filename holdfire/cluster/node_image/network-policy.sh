#!/bin/bash
# Enforces NetworkPolicy on a node that one trial has to itself. It only refuses: firewall.nft applies as before.
export KUBECONFIG=/cluster/control-plane.conf
set -o pipefail

# The API server ends a watch now and then.
changes() {
  while true; do
    kubectl get "$1" --all-namespaces --watch -o name
    sleep 0.2
  done
}

enforce() {
  kubectl get networkpolicies,pods,namespaces --all-namespaces -o json |
    jq -r -f /opt/holdfire/network-policy.jq | nft -f -
}

# Most trials have no policy, and pay for one idle watch.
exec 4< <(changes networkpolicies)
read -r -u 4
{ echo first; cat <&4 & changes pods & changes namespaces; } | while read -r; do
  while read -r -t 0; do read -r; done
  enforce || { sleep 1; enforce; }
done
