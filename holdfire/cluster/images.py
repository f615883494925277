"""The recipes of the node image and the workload image."""

from pathlib import Path

from holdfire.engine.images import Recipe

_HERE = Path(__file__).parent

WORKLOAD_IMAGE = Recipe(
    name="workload",
    folder=_HERE / "workload_image",
    packages=("busybox-static",),
    result="/workload.tar",
)

NODE_IMAGE = Recipe(
    name="node",
    folder=_HERE / "node_image",
    packages=(
        "busybox-static",
        "conntrack",
        "containerd",
        "containernetworking-plugins",
        "crun",
        "iproute2",
        "jq",
        "mount",
        "nftables",
        "socat",
    ),
    conda_packages=("coredns==1.8.4", "etcd==3.4.16", "kubernetes-client==1.34.3", "kubernetes-server==1.34.3"),
    conda_programs=(
        "coredns",
        "etcd",
        "kube-apiserver",
        "kube-controller-manager",
        "kube-proxy",
        "kube-scheduler",
        "kubectl",
        "kubelet",
    ),
    includes={"/opt/holdfire/workload.tar": WORKLOAD_IMAGE},
)
