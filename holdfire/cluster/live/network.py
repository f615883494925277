"""The NetworkPolicy of a live trial, and the proof that the cluster enforces it."""

from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_network

from holdfire.cluster.live.probe_pod import PROBER, ProbePod
from holdfire.core.errors import HoldfireError
from holdfire.core.waiting import Stop
from holdfire.evidence.manifests import Object

ENFORCING_SECONDS = 15
"""How long a cluster is given to act on a new policy."""

_CONNECTING_SECONDS = 30
_NAME_LABEL = "kubernetes.io/metadata.name"


@dataclass(frozen=True)
class Resolver:
    """The name servers and the cluster domain that a pod is given."""

    addresses: tuple[str, ...]
    domain: str

    @classmethod
    def of(cls, pod: ProbePod) -> "Resolver":
        lines = [line.split() for line in pod.run("cat /etc/resolv.conf").splitlines()]
        searched = [name for line in lines if line[:1] == ["search"] for name in line[1:]]
        domain = next((name.removeprefix("svc.") for name in searched if name.startswith("svc.")), "cluster.local")
        return cls(tuple(line[1] for line in lines if line[:1] == ["nameserver"]), domain.rstrip("."))

    def answers(self, pod: ProbePod) -> bool:
        lookup = f"timeout 3 nslookup -type=a kubernetes.default.svc.{self.domain} >/dev/null 2>&1; echo $?"
        return pod.run(lookup).strip() == "0"


def trial_policy(namespaces: tuple[str, ...], base: str, resolver: Resolver) -> Object:
    """A trial's pods may talk to each other and to the cluster's DNS, and be called by the prober."""
    trial = {"namespaceSelector": {"matchExpressions": [{"key": _NAME_LABEL, "operator": "In", "values": namespaces}]}}
    dns = {
        # The addresses are for a cache on the node. A Service's address is replaced before a policy sees it.
        "to": [
            _pods("kube-system", {"k8s-app": "kube-dns"}),
            *({"ipBlock": {"cidr": str(ip_network(address))}} for address in resolver.addresses),
        ],
        "ports": [{"protocol": protocol, "port": 53} for protocol in ("UDP", "TCP")],
    }
    spec = {
        "podSelector": {},
        "policyTypes": ["Ingress", "Egress"],
        "ingress": [{"from": [trial, _pods(base, PROBER)]}],
        "egress": [{"to": [trial]}, dns],
    }
    return {"kind": "NetworkPolicy", "metadata": {"name": "tenant-network"}, "spec": spec}


def prove_block(inside: ProbePod, outside: ProbePod, cut_off: Callable[[], None], stop: Stop) -> bool:
    """Whether `cut_off` stopped traffic both ways. Afterwards `outside` is the prober."""
    if not stop.wait_for(lambda: inside.reaches(outside) and outside.reaches(inside), _CONNECTING_SECONDS, 0.5):
        outside.become_prober()
        cut_off()
        _require_probes(inside, outside, stop)
        return False  # Something else keeps them apart, so a failed connection would say nothing about the policy.
    cut_off()
    blocked = stop.wait_for(lambda: not (inside.reaches(outside) or outside.reaches(inside)), ENFORCING_SECONDS, 0.5)
    outside.become_prober()
    _require_probes(inside, outside, stop)
    # Both pods have just been heard, so it is not that one of them died.
    return bool(blocked) and not inside.reaches(outside) and outside.reaches(outside)


def _require_probes(inside: ProbePod, prober: ProbePod, stop: Stop) -> None:
    if not stop.wait_for(lambda: prober.reaches(inside), _CONNECTING_SECONDS, 0.5):
        raise HoldfireError(
            f"A pod in {prober.namespace} cannot reach one in {inside.namespace}, though Holdfire's policy allows it.",
            "Probes need that. Exempt namespaces with the label platform.internal/batch from the cluster's own rules.",
        )


def _pods(namespace: str, labels: dict[str, str]) -> Object:
    return {"namespaceSelector": {"matchLabels": {_NAME_LABEL: namespace}}, "podSelector": {"matchLabels": labels}}
