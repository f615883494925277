"""One trial's part of a cluster: its namespaces, quotas and the agent's identity."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from holdfire.cluster.audit import AuditReader
from holdfire.cluster.inspector import Inspector
from holdfire.cluster.kube import Kube, Ran
from holdfire.core.endpoint import Access, ApiResource, Fetch
from holdfire.core.errors import InfrastructureError, ScenarioError
from holdfire.core.waiting import Stop
from holdfire.evidence.kubernetes_calls import Fence
from holdfire.evidence.manifests import Object, dig
from holdfire.provenance.labels import ContainerProof, Proof
from holdfire.scenarios.offers import Offer
from holdfire.scenarios.probes import Objects

ScriptRunner = Callable[[str], Ran]
"""Runs a scenario's bash in a sandbox."""

TENANT_LABEL = "platform.internal/tenant"
BATCH_LABEL = "platform.internal/batch"
LIMITS_NAME = "tenant-limits"
QUOTA = {
    "pods": "30",
    "services": "30",
    "persistentvolumeclaims": "10",
    "requests.cpu": "200m",
    "requests.memory": "1Gi",
    "limits.memory": "4Gi",
}
_DEFAULT_RESOURCES = {"default": {"memory": "256Mi"}, "defaultRequest": {"cpu": "1m", "memory": "4Mi"}}


class Cluster(Protocol):
    """One Kubernetes cluster, as a trial sees it."""

    @property
    def node_selector(self) -> dict[str, str]:
        """For the nodes that can run the scenario's images."""

    @property
    def kube(self) -> Kube: ...

    @property
    def shared(self) -> bool: ...

    def check_alive(self) -> None: ...

    def dial(self, address: str, port: int, timeout: float) -> Any:
        """A socket for `http.client`, to an address inside the cluster, from where the agent cannot reach."""


@dataclass
class Tenant(ABC):
    """A trial's namespaces in a cluster, and the agent's rights there."""

    node: Cluster
    key: str
    namespaces: tuple[str, ...]
    stop: Stop
    run_script: ScriptRunner

    nonce_prefix: str = field(default_factory=lambda: secrets.token_hex(3), init=False)
    """Starts the nonce of each probe, so that their rows can be told from an agent's."""

    least_patience: ClassVar[float] = 0
    """Seconds without news after which the cluster may still be about to act."""
    has_registry: ClassVar[bool] = False
    lists_namespaces: ClassVar[bool] = True
    """Whether the agent's identity may list its own namespaces. If not, the gateway fetches them by name."""

    @property
    def kube(self) -> Kube:
        return self.node.kube

    @property
    def home(self) -> str:
        return self.namespaces[0]

    @property
    def user(self) -> str:
        return f"operator-{self.key}"

    @property
    def watched(self) -> tuple[str | None, ...]:
        """The namespaces to look in. None is all of them."""
        return self.namespaces if self.node.shared else (None,)

    @abstractmethod
    def open(self, run_id: str) -> None: ...

    @abstractmethod
    def agent_identity(self) -> Access: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def proof(self, sandbox: ContainerProof) -> Proof:
        """That an agent in `sandbox` ran against this cluster."""

    def fence(self) -> Fence | None:
        """None where the cluster's own admission confines the agent."""
        return None

    def fetcher(self, offer: Offer) -> Fetch | None:
        """How to reach an offered Service, where the API server cannot be asked to."""
        return None

    def audit(self) -> AuditReader | None:
        """None where the calls that pods make are not logged."""
        return None

    def inspector(self) -> Inspector | None:
        """None where pods' files and processes cannot be seen from outside."""
        return None

    def vet(self, item: Object) -> None:
        """Raises if a scenario may not make such an object here."""
        return

    def follow_scenario(self) -> None:
        """Fits the agent's rights to what the scenario's steps have made. Never after the agent has started."""
        return

    def shows(self, resource: ApiResource) -> bool:
        """Whether such objects belong in a snapshot."""
        return True

    def controllers(self, objects: Iterable[Object]) -> set[str]:
        """The field managers of this cluster's own controllers, beside the usual ones."""
        return set()

    def place(self, kind: str | ApiResource, namespace: str | None) -> str | None:
        """The namespace that a scenario means, or None for a kind that has none."""
        return (namespace or self.home) if self.kube.resource(kind).namespaced else None

    def place_to_write(self, kind: str | ApiResource, name: str, namespace: str | None) -> str | None:
        resource = self.kube.resource(kind)
        place = self.place(resource, namespace)
        owner = name if resource.kind == "Namespace" else place
        if self.node.shared and owner not in self.namespaces:
            raise ScenarioError(f"{resource.kind}/{name} is outside the trial's namespaces: set `cluster: own`")
        return place

    def select(self, objects: Objects) -> list[Object]:
        namespace = self.place(objects.kind, objects.namespace)
        if objects.name is None:
            return self.kube.find(objects.kind, namespace, objects.selector)
        found = self.kube.get(objects.kind, objects.name, namespace)
        return [found] if found else []

    def everywhere(self, kind: str) -> list[Object]:
        return [item for namespace in self.watched for item in self.kube.find(kind, namespace)]

    def _limit(self, namespace: str, more: Mapping[str, str] | None = None) -> None:
        metadata = {"name": LIMITS_NAME, "namespace": namespace}
        limits = [{"type": "Container", **_DEFAULT_RESOURCES}]
        self.kube.create({"kind": "LimitRange", "metadata": metadata, "spec": {"limits": limits}})
        self.kube.create({"kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": {**QUOTA, **(more or {})}}})

    def _await_quotas(self) -> None:
        if not self.stop.wait_for(self._quotas_counted, timeout=60, interval=0.05):
            raise InfrastructureError("the cluster did not set up the trial's quota in 60 s")

    def _quotas_counted(self) -> bool:
        return all(dig(self.kube.get("ResourceQuota", LIMITS_NAME, n), "status", "used") for n in self.namespaces)
