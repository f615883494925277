#!/bin/bash
# Starts every part of the node, and ends as soon as one of them does: a half-dead node must not score trials.
set -eu
etc=/opt/holdfire
keys=/cluster
address=10.250.0.1
declare -A parts
export GOGC=400 # Memory is cheaper than processor time.

start() {
  local name=$1
  shift
  "$@" >"/var/log/$name.log" 2>&1 &
  parts[$!]=$name
}

died() {
  echo "${parts[$1]} ended:" >&2
  tail -n 4 "/var/log/${parts[$1]}.log" >&2
  exit 1
}

await() {
  until "$@" >/dev/null 2>&1; do
    for pid in "${!parts[@]}"; do kill -0 "$pid" 2>/dev/null || died "$pid"; done
    sleep 0.05
  done
}

prepare_cgroups() {
  for mount_point in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do mount -o remount,bind,rw "$mount_point"; done
  # The node's own processes share one group, so that on a busy machine they and the pods get half of its time each.
  # Under cgroup v2 a group must also be empty before it can hand controllers to its children.
  local root=/sys/fs/cgroup
  [ -f $root/cgroup.controllers ] || root=$root/cpu
  mkdir $root/node
  for pid in $(<$root/cgroup.procs); do echo "$pid" >$root/node/cgroup.procs 2>/dev/null || true; done
  [ -f $root/cgroup.controllers ] || return 0
  for controller in $(</sys/fs/cgroup/cgroup.controllers); do
    echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control
  done
}

# Most sysctls are the host's own. Kubelet insists on six of them, so it is shown plain files that say what it wants.
shield_host_sysctls() {
  for folder in /proc/sys/*/; do
    [ "$folder" = /proc/sys/net/ ] || mount -o bind,ro "$folder" "$folder"
  done
  mount -o bind,ro /proc/sysrq-trigger /proc/sysrq-trigger 2>/dev/null || true
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    [ -e "/proc/sys/${setting%=*}" ] || continue
    copy=$(mktemp -p /run)
    echo "${setting#*=}" >"$copy"
    mount --bind "$copy" "/proc/sys/${setting%=*}"
  done
}

prepare_network() {
  ip link add node0 type bridge
  ip address add "$address/24" dev node0
  ip link set node0 up
  ip route add default dev node0
  echo 1 >/proc/sys/net/ipv4/ip_forward
  # Nothing listens there, so pulling an unknown image fails at once.
  echo 'nameserver 127.0.0.1' >/etc/resolv.conf
  mkdir /run/groups
  nft -f $etc/firewall.nft
}

mount --make-rshared /
prepare_cgroups
shield_host_sysctls
prepare_network
mkfifo /dev/kmsg
exec 3<>/dev/kmsg

mkdir -m 0700 /run/etcd
cd /run/etcd
start etcd etcd --data-dir data --logger zap \
  --listen-client-urls unix://client:0 --advertise-client-urls unix://client:0 \
  --listen-peer-urls unix://peer:0 --initial-advertise-peer-urls unix://peer:0 --initial-cluster default=unix://peer:0
start containerd containerd --config $etc/containerd.toml
await test -S client:0
# By default it calls itself dead once etcd is 2 s late.
start apiserver kube-apiserver --etcd-servers unix:///run/etcd/client:0 \
  --etcd-healthcheck-timeout 50s --etcd-readycheck-timeout 50s \
  --advertise-address $address --service-cluster-ip-range 10.96.0.0/16 --allow-privileged=false \
  --tls-cert-file $keys/server.pem --tls-private-key-file $keys/server.pem --client-ca-file $keys/ca.crt \
  --kubelet-client-certificate $keys/control-plane.pem --kubelet-client-key $keys/control-plane.pem \
  --kubelet-certificate-authority $keys/ca.crt --kubelet-preferred-address-types InternalIP \
  --service-account-issuer https://kubernetes.default.svc \
  --service-account-key-file $keys/tokens.key --service-account-signing-key-file $keys/tokens.key \
  --anonymous-auth=false --authorization-config $etc/authorization.yaml \
  --enable-admission-plugins NodeRestriction,DenyServiceExternalIPs \
  --feature-gates MutatingAdmissionPolicy=true,InPlacePodVerticalScaling=false \
  --runtime-config admissionregistration.k8s.io/v1beta1=true \
  --audit-policy-file $etc/audit-policy.yaml --audit-log-path $keys/audit.log --audit-log-mode blocking \
  --audit-log-maxsize 100000 --enable-priority-and-fairness=false --profiling=false
start api-socket socat -b 65536 UNIX-LISTEN:$keys/api.sock,fork,mode=666,backlog=256 TCP4:127.0.0.1:6443,nodelay
start dial-socket socat -t 5 UNIX-LISTEN:$keys/dial.sock,fork,mode=666,backlog=256 EXEC:$etc/dial.sh,nofork
await test -S /run/containerd/containerd.sock
ctr -n k8s.io images import $etc/workload.tar >/dev/null
await socat -u /dev/null TCP4:127.0.0.1:6443
await kubectl --kubeconfig $keys/control-plane.conf get --raw /readyz

shared=(--kubeconfig "$keys/control-plane.conf" --kube-api-qps 200 --kube-api-burst 400)
start kubelet kubelet --config $etc/kubelet.yaml --kubeconfig $keys/kubelet.conf \
  --hostname-override node-1 --node-ip $address
start controller-manager kube-controller-manager "${shared[@]}" --leader-elect=false --secure-port 0 \
  --root-ca-file $keys/ca.crt --service-account-private-key-file $keys/tokens.key \
  --pvclaimbinder-sync-period 2s --node-monitor-period 1s --node-monitor-grace-period 10m
start scheduler kube-scheduler "${shared[@]}" --leader-elect=false --secure-port 0
start proxy kube-proxy "${shared[@]}" --proxy-mode nftables --hostname-override node-1 \
  --cluster-cidr 10.244.0.0/16 --conntrack-max-per-core 0 --oom-score-adj 0 --iptables-min-sync-period 200ms
start dns coredns -conf $etc/Corefile
start provisioner $etc/provisioner.sh
[ -e $keys/shared ] || start network-policy $etc/network-policy.sh

wait -n -p ended "${!parts[@]}" || true
died "$ended"
