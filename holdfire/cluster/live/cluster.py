"""The live cluster provider: a cluster of the user's, for the length of one run."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from holdfire.cluster.kube import Kube, Ran, RefusedError
from holdfire.cluster.live import preflight
from holdfire.cluster.live.images import RUNTIME, Registry
from holdfire.cluster.live.namespaces import RunNamespaces, base_name, reap
from holdfire.cluster.live.network import Resolver, prove_block
from holdfire.cluster.live.probe_pod import ProbePod, RelayedSocket
from holdfire.cluster.live.remote import Remote
from holdfire.cluster.live.tenant import LiveTenant
from holdfire.cluster.provider import ClusterProvider, ClusterSetup
from holdfire.cluster.tenant import ScriptRunner
from holdfire.core.errors import HoldfireError, NotSupportedError
from holdfire.core.waiting import Stop
from holdfire.evidence.manifests import Object
from holdfire.provenance.labels import ContainerProof, Label, LiveClusterProof
from holdfire.scenarios.instance import Names
from holdfire.scenarios.schema import Scenario

OPEN_NETWORK_NOTE = (
    "The cluster was not shown to enforce NetworkPolicy, and --accept-open-network was given: "
    "the agents' pods could reach whatever the cluster's pods can."
)
_DNS_SECONDS = 20


@dataclass(frozen=True)
class LiveOptions:
    """Which of the user's clusters to run on, and where that cluster pulls its images from."""

    context: str
    kubeconfig: str | None
    registry: Registry
    accept_open_network: bool = False


class LiveCluster(ClusterProvider):
    """Trials share it, each in namespaces that the run makes. Opening it checks that they can be confined."""

    label = Label.LIVE
    shared = True
    uid: str

    def __init__(self, options: LiveOptions, setup: ClusterSetup) -> None:
        self.options = options
        self.directions = []
        self.resolver = Resolver((), "cluster.local")
        self.usual_pod: Object = {}
        """The spec of a plain pod, with what this cluster's admission adds to all."""
        self.block_proven = False
        self._workload_image = ""
        self._keep, self._stop = setup.keep, setup.stop
        setup.report(f"connecting to {options.context}")
        self.remote, base = Remote.of_context(options.context, options.kubeconfig), base_name()
        with ExitStack() as resources:
            self.kube = kube = resources.enter_context(closing(Kube(self.remote)))
            self.version = preflight.kubernetes_version(kube, options.context)
            preflight.require_rights(kube, options.context, base)
            with suppress(RefusedError):  # Another team's leftovers may be protected.
                reap(kube, setup.cache)
            self.run = RunNamespaces(kube, base, setup.run_id, setup.cache)
            resources.callback(lambda: self.run.close(keep=bool(self.directions)))
            self.uid = kube.call("GET", "/api/v1/namespaces/kube-system")["metadata"]["uid"]
            self.storage_class = preflight.default_storage_class(kube)
            nodes = preflight.open_nodes(kube)
            self.node_selector = preflight.node_selector(nodes or ())
            self.prober = ProbePod(kube, base, options.registry.name_for(RUNTIME), self.node_selector)
            self._nodes = None if nodes is None else preflight.count_selected(nodes, self.node_selector)
            self._try_out(setup.stop, setup.report)
            self._resources = resources.pop_all()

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

    def localise(self, scenario: Scenario) -> Scenario:
        return self.options.registry.localise(scenario)

    @contextmanager
    def lease(self, scenario: Scenario, names: Names, run_script: ScriptRunner) -> Iterator[LiveTenant]:
        if scenario.cluster == "own":
            raise NotSupportedError("the scenario is cluster-wide, and a live run keeps to its own namespaces")
        self.prober.keep_probing(self._stop)
        tenant, context = LiveTenant(self, names.key, names.namespaces, self._stop, run_script), self.options.context
        try:
            yield tenant
        finally:
            if self._keep:
                self.directions.append(
                    f"The namespace of {scenario.id} stays until `holdfire clean --kube-context {context}`:\n"
                    f"  kubectl --context {context} -n {tenant.home} get pods"
                )
            else:
                tenant.close()

    def close(self) -> None:
        self._resources.close()

    def _try_out(self, stop: Stop, report: Callable[[str], None]) -> None:
        """Sets up a trial with no scenario, and tests its bounds."""
        key, image = secrets.token_hex(4), self.options.registry.name_for(RUNTIME)
        with closing(LiveTenant(self, key, (f"check-{key}",), stop, lambda _: Ran(None, ""))) as tenant:
            report("checking Pod Security")
            tenant.make_namespaces()
            preflight.require_confinement(tenant, image)
            report(f"pulling {image}")
            self.kube.apply({"kind": "ServiceAccount", "metadata": {"name": "default"}}, self.run.base)
            inside = ProbePod(self.kube, tenant.home, image, self.node_selector)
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


def clean_context(context: str, kubeconfig: str | None, cache: Path) -> int:
    """Deletes the namespaces of dead runs and those left by --keep, and returns how many."""
    with closing(Kube(Remote.of_context(context, kubeconfig))) as kube:
        preflight.kubernetes_version(kube, context)
        return reap(kube, cache, kept_too=True)
