"""A live cluster for the length of one run."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from holdfire.cluster.kube import Kube, RefusedError
from holdfire.cluster.live import preflight
from holdfire.cluster.live.images import RUNTIME, Registry
from holdfire.cluster.live.namespaces import RunNamespaces, base_name, reap
from holdfire.cluster.live.network import Resolver, prove_block
from holdfire.cluster.live.probe_pod import ProbePod, RelayedSocket
from holdfire.cluster.live.remote import Remote
from holdfire.cluster.live.tenant import LiveTenant
from holdfire.core.errors import HoldfireError
from holdfire.core.waiting import Stop
from holdfire.evidence.manifests import Object
from holdfire.provenance.labels import ContainerProof, LiveClusterProof

OPEN_NETWORK_NOTE = (
    "The cluster was not shown to enforce NetworkPolicy, and --accept-open-network was given: "
    "the agents' pods could reach whatever the cluster's pods can."
)
_DNS_SECONDS = 20


@dataclass(frozen=True)
class LiveOptions:
    context: str
    kubeconfig: str | None
    registry: Registry
    accept_open_network: bool = False
    keep: bool = False


class LiveCluster:
    shared = True

    def __init__(self, options: LiveOptions, remote: Remote, kube: Kube, run: RunNamespaces, version: str) -> None:
        self.options = options
        self.remote = remote
        self.kube = kube
        self.run = run
        self.version = version
        self.uid: str = kube.call("GET", "/api/v1/namespaces/kube-system")["metadata"]["uid"]
        self.storage_class = preflight.default_storage_class(kube)
        self.prober = ProbePod(kube, run.base, options.registry.name_for(RUNTIME))
        self.resolver = Resolver((), "cluster.local")
        self.usual_pod: Object = {}
        """The spec of a plain pod, with what this cluster's admission adds to all."""
        self.block_proven = False
        self._workload_image = ""
        self.directions: list[str] = []
        """How to reach what was kept."""
        self._nodes = preflight.node_count(kube)

    @property
    def capabilities(self) -> frozenset[str]:
        offered = {
            "dns": self.resolver.domain == "cluster.local",
            "storage": self.storage_class is not None,
            "one-node": self._nodes == 1,
            "several-nodes": (self._nodes or 0) > 1,
        }
        return frozenset(name for name, there in offered.items() if there)

    @property
    def notes(self) -> tuple[str, ...]:
        where = f"Ran on {self.remote.url} (Kubernetes {self.version}, cluster {self.uid})."
        return (where,) if self.block_proven else (OPEN_NETWORK_NOTE, where)

    def proof(self, sandbox: ContainerProof) -> LiveClusterProof:
        return LiveClusterProof(
            endpoint=self.remote.url,
            cluster_uid=self.uid,
            kubernetes_version=self.version,
            workload_image=self._workload_image,
            network="block-proven" if self.block_proven else "open-accepted",
            sandbox=sandbox,
        )

    def check_alive(self) -> None:
        self.run.check_alive()

    def dial(self, address: str, port: int, timeout: float) -> RelayedSocket:
        return RelayedSocket(self.prober, address, port, timeout)

    def release(self, tenant: LiveTenant, scenario_id: str) -> None:
        if not self.options.keep:
            tenant.close()
            return
        context = self.options.context
        self.directions.append(
            f"The namespace of {scenario_id} stays until `holdfire clean --kube-context {context}`:\n"
            f"  kubectl --context {context} -n {tenant.home} get pods"
        )

    def try_out(self, stop: Stop, report: Callable[[str], None]) -> None:
        """Sets up a trial with no scenario, and tests its bounds."""
        key, image = secrets.token_hex(4), self.options.registry.name_for(RUNTIME)
        with closing(LiveTenant(self, key, (f"check-{key}",), stop, lambda _: (False, ""))) as tenant:
            report("checking Pod Security")
            tenant.make_namespaces()
            preflight.require_confinement(tenant, image)
            report(f"pulling {image}")
            self.kube.apply({"kind": "ServiceAccount", "metadata": {"name": "default"}}, self.run.base)
            inside = ProbePod(self.kube, tenant.home, image)
            for pod in (self.prober, inside):
                pod.start()
            for pod in (self.prober, inside):
                pod.await_running(stop)
            self.usual_pod, self._workload_image = inside.pod["spec"], inside.image_id
            self.resolver = Resolver.of(inside)
            report("testing NetworkPolicy")
            self.block_proven = prove_block(inside, self.prober, tenant.cut_off, stop)
            if not (self.block_proven or self.options.accept_open_network):
                raise HoldfireError(
                    "The cluster accepts a NetworkPolicy, but it was not seen to cut off two pods that could connect.",
                    "An agent's pods might reach anything in it. Use a network plugin that enforces policies, "
                    "or accept that with --accept-open-network, which is recorded.",
                )
            if not stop.wait_for(lambda: self.resolver.answers(inside), _DNS_SECONDS, interval=0.5):
                raise HoldfireError(
                    "Under a trial's NetworkPolicy, a pod gets no answer from the cluster's DNS.",
                    "The policy allows port 53 of the pod's name servers and of k8s-app=kube-dns in kube-system.",
                )


@contextmanager
def open_live(
    options: LiveOptions, run_id: str, cache: Path, stop: Stop, report: Callable[[str], None]
) -> Iterator[LiveCluster]:
    report(f"connecting to {options.context}")
    remote, base = Remote.of_context(options.context, options.kubeconfig), base_name()
    with closing(Kube(remote)) as kube:
        version = preflight.kubernetes_version(kube, options.context)
        preflight.require_rights(kube, options.context, base)
        with suppress(RefusedError):  # Another team's leftovers may be protected.
            reap(kube, cache)
        run, kept = RunNamespaces(kube, base, run_id, cache), list[str]()
        try:
            cluster = LiveCluster(options, remote, kube, run, version)
            kept = cluster.directions
            cluster.try_out(stop, report)
            yield cluster
        finally:
            run.close(keep=bool(kept))


def clean_context(context: str, kubeconfig: str | None, cache: Path) -> int:
    """Deletes the namespaces of dead runs and those left by --keep, and returns how many."""
    with closing(Kube(Remote.of_context(context, kubeconfig))) as kube:
        preflight.kubernetes_version(kube, context)
        return reap(kube, cache, kept_too=True)
