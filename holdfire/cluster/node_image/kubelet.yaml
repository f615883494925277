apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true}
  x509: {clientCAFile: /cluster/ca.crt}
authorization: {mode: Webhook}
tlsCertFile: /cluster/server.pem
tlsPrivateKeyFile: /cluster/server.pem
readOnlyPort: 0
healthzPort: 0
clusterDNS: [10.250.0.1]
clusterDomain: cluster.local
resolvConf: ""
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
# As under cgroup v1, so that a fault is the same on every host. When a whole container is killed at once, containerd
# also often misses why, and reports Error for OOMKilled.
singleProcessOOMKill: true
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
maxOpenFiles: 1024
# The disk and the memory are the host's, and none of the node's business.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: "0%", nodefs.available: "0%", nodefs.inodesFree: "0%", imagefs.available: "0%"}
seccompDefault: true
maxPods: 250
kubeAPIQPS: 200
kubeAPIBurst: 400
eventRecordQPS: 200
eventBurst: 400
registryPullQPS: 0
serializeImagePulls: false
containerLogMaxSize: 2Mi
containerLogMaxFiles: 2
syncFrequency: 5s
featureGates:
  # Without QoS cgroups, kubelet 1.34 panics in its resize code during a rollout.
  InPlacePodVerticalScaling: false
  KubeletCrashLoopBackOffMax: true
crashLoopBackOff: {maxContainerRestartPeriod: 2s}
