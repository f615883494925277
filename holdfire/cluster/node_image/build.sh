mkdir -p /etc/cni/net.d /cluster
mv /opt/holdfire/pod-network.json /etc/cni/net.d/10-pods.conflist
mv /opt/holdfire/trial-group.sh /usr/lib/cni/trial-group

# Every container gets a limit on processes, so that one pod cannot starve the node.
ctr oci spec | jq '.linux.resources.pids.limit = 512 | del(.process.rlimits)' >/opt/holdfire/runtime-spec.json

# Name the workload image, and make a copy of it that only sleeps: the pause image.
mkdir /tmp/image
cd /tmp/image
tar -xf /opt/holdfire/workload.tar
rm -f index.json oci-layout
jq '.config.Cmd = ["sleep", "2147483647"]' "$(jq -r '.[0].Config' manifest.json)" >pause.json
jq '[
  .[0] + {RepoTags: ["registry.internal/platform/runtime:2.4.0", "registry.internal/platform/runtime:2.4.1",
                     "busybox:latest", "busybox:stable", "busybox:1.37"]},
  .[0] + {RepoTags: ["registry.internal/platform/pause:1"], Config: "pause.json"}
]' manifest.json >named.json
mv named.json manifest.json
tar -cf /opt/holdfire/workload.tar -- *
rm -r /tmp/image
