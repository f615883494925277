"""The ingress controller: Traefik, as an ordinary pod of a cluster that one trial has to itself."""

from dataclasses import replace
from pathlib import Path

import yaml

from holdfire.cluster.node import Node
from holdfire.cluster.stand_ins import small_image
from holdfire.core.errors import InfrastructureError
from holdfire.core.waiting import Stop
from holdfire.evidence.manifests import dig

NAME, NAMESPACE = "traefik", "kube-system"
"""Of its Deployment and its Service."""

TRAEFIK_IMAGE = replace(
    small_image(NAME, ("binutils",), 'ENTRYPOINT ["traefik"]'),
    folder=Path(__file__).with_name("traefik_image"),
    conda_packages=("traefik==3.7.1",),
    conda_programs=("traefik",),
)

_MANIFESTS = Path(__file__).with_name("ingress.yaml")
_START_SECONDS = 120


def start_ingress(node: Node, image: str, stop: Stop) -> None:
    assert not node.shared, "it reads every namespace's Secrets, and routes to every namespace's pods"
    manifests = [*yaml.load_all(_MANIFESTS.read_text(), yaml.CSafeLoader)]
    node.load_images({manifests[-1]["spec"]["template"]["spec"]["containers"][0]["image"]: image})
    for manifest in manifests:
        node.kube.create(manifest)

    def is_ready() -> bool:
        return bool(dig(node.kube.get("Deployment", NAME, NAMESPACE), "status", "availableReplicas"))

    if not stop.wait_for(is_ready, _START_SECONDS, interval=0.2):
        node.check_alive()
        raise InfrastructureError(f"the cluster's ingress controller did not start in {_START_SECONDS} s")
