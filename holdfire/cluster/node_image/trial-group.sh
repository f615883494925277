#!/bin/bash
# A CNI plugin. Puts a pod's link into its trial's device group, which is what the firewall compares.
# A link starts in group 0, which may talk to no pod, so there is no moment at which a pod is unconfined.
set -eu
case $CNI_COMMAND in
  VERSION) echo '{"cniVersion": "1.0.0", "supportedVersions": ["1.0.0"]}' ;;
  ADD)
    # The runtime sorts the keys, and the result must be handed on unchanged.
    read -r -d '' config || true
    result=${config#*\"prevResult\":}
    result=${result%,\"type\":*}
    [[ $result =~ \"name\":\"(veth[0-9a-f]+)\" ]]
    link=${BASH_REMATCH[1]}
    group=1
    # The namespaces of one trial end in the same seven hex digits.
    if [[ -e /cluster/shared && $CNI_ARGS =~ K8S_POD_NAMESPACE=[^\;]*-([0-9a-f]{7})(\;|$) ]]; then
      group=$((0x${BASH_REMATCH[1]} + 2))
    fi
    if [[ ! -e /run/groups/$group ]]; then
      nft add element inet holdfire same_trial "{ $group . $group }"
      : >"/run/groups/$group"
    fi
    ip link set dev "$link" group "$group"
    echo "$result"
    ;;
esac
