# From a list of NetworkPolicies, Pods and Namespaces to an nftables table that replaces the last one.
def selects($labels):
  ((.matchLabels // {}) | to_entries | all($labels[.key] == .value))
  and ((.matchExpressions // []) | all(
    $labels[.key] as $value
    | if .operator == "Exists" then $value != null
      elif .operator == "DoesNotExist" then $value == null
      else (.values | any(. == $value)) == (.operator == "In") end));

# Each is a match on the address of the other end, which is `$side` of the packet. None given means anyone.
def peers($side; $home; $pods; $namespaces):
  if length == 0 then "" else .[] |
    if .ipBlock then
      .ipBlock | select(.cidr | contains(":") | not)
      | "ip \($side) \(.cidr)" + ((.except // []) | map(" ip \($side) != \(.)") | add // "")
    else
      . as $peer | $pods[] | . as $pod
      | select(if $peer.namespaceSelector then $peer.namespaceSelector | selects($namespaces[$pod.namespace])
               else .namespace == $home end)
      | select($peer.podSelector // {} | selects($pod.labels))
      | "ip \($side) \(.ip)"
    end
  end;

# A port's name means whatever number the receiving pod gives it.
def ports($receivers):
  if length == 0 then "" else .[] |
    . as $wanted | "meta l4proto \(.protocol | ascii_downcase)" +
    if .port == null then ""
    elif .port | type == "number" then " th dport \(.port)" + (if .endPort > .port then "-\(.endPort)" else "" end)
    else $receivers[] | .ip as $ip | .ports[] | select(.name == $wanted.port and .protocol == $wanted.protocol)
      | " ip daddr \($ip) th dport \(.containerPort)"
    end
  end;

[.items[] | select(.kind == "NetworkPolicy")] as $policies
| ([.items[] | select(.kind == "Namespace") | {(.metadata.name): .metadata.labels}] | add) as $namespaces
| [.items[] | select(.kind == "Pod" and .status.podIP and (.status.phase | IN("Pending", "Running")))
   | {ip: .status.podIP, namespace: .metadata.namespace, labels: (.metadata.labels // {}),
      ports: [.spec.containers[].ports[]?]}
   | select(.ip | contains(":") | not)] as $pods
# DNS is a process of the node. Policies know it as the pod that it is in other clusters.
| ($pods + [{ip: "10.250.0.1", namespace: "kube-system", labels: {"k8s-app": "kube-dns"},
             ports: [{name: "dns", protocol: "UDP", containerPort: 53},
                     {name: "dns-tcp", protocol: "TCP", containerPort: 53}]}]) as $reachable
| def chain($type; $key; $list; $own; $other):
    "chain \($key)_rules {",
    ($pods[] | . as $pod
     | [$policies[] | select(.metadata.namespace == $pod.namespace and (.spec.policyTypes | index($type))
                             and (.spec.podSelector // {} | selects($pod.labels)))]
     | select(length > 0)
     | "ip saddr \($pod.ip) ip daddr \($pod.ip) return",
       (.[].spec[$key][]?
        | (.[$list] // [] | peers($other; $pod.namespace; $reachable; $namespaces)) as $peer
        | (.ports // [] | ports(if $type == "Ingress" then [$pod] else $reachable end)) as $port
        | "ip \($own) \($pod.ip) \($peer) \($port) return"),
       "ip \($own) \($pod.ip) goto refuse"),
    "}";
  "table ip network_policy",
  "delete table ip network_policy",
  "table ip network_policy {",
  # The kernel limits the rate of ICMP errors, but not of resets.
  "chain refuse { meta l4proto tcp reject with tcp reset; reject; }",
  chain("Ingress"; "ingress"; "from"; "daddr"; "saddr"),
  chain("Egress"; "egress"; "to"; "saddr"; "daddr"),
  "chain between_pods { type filter hook forward priority filter + 20;",
  "ct state established,related accept; jump egress_rules; jump ingress_rules; }",
  "chain pods_to_node { type filter hook input priority filter + 20;",
  "ct state established,related accept; iifname \"veth*\" jump egress_rules; }",
  "}"
