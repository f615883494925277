"""A trial's part of a live cluster. Every object is in a namespace that the run made."""

import http.client
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

from holdfire.cluster.kube import FIELD_MANAGER, Kube
from holdfire.cluster.live import rights
from holdfire.cluster.live.credentials import Credential
from holdfire.cluster.live.fence import LiveFence, claims_of, is_powerful, storage_class_of
from holdfire.cluster.live.namespaces import POD_SECURITY_LABEL, remove
from holdfire.cluster.live.network import trial_policy
from holdfire.cluster.live.remote import Remote
from holdfire.cluster.live.rights import RBAC, ROLE_NAME
from holdfire.cluster.tenant import LIMITS_NAME, TENANT_LABEL, Tenant
from holdfire.core.endpoint import ApiResource, Fetch
from holdfire.core.errors import HoldfireError, InfrastructureError, NotSupportedError
from holdfire.evidence.manifests import Object, dig, mappings
from holdfire.provenance.labels import ContainerProof, Proof
from holdfire.scenarios.offers import Offer

if TYPE_CHECKING:
    from holdfire.cluster.live.cluster import LiveCluster

_IN_NAMESPACE = re.compile(r"/(?:api|apis/[^/]+)/[^/]+/namespaces/([^/]+)(?:/(?!\.\.?(?:/|$))[^/%?#]+)*")
_TOKEN_SECONDS = 600  # The least that an API server issues.
_OFFER_SECONDS = 15
_LARGEST_OFFER_REQUEST = 32_000
_OURS = (("Role", ROLE_NAME), ("RoleBinding", ROLE_NAME), ("ResourceQuota", LIMITS_NAME), ("LimitRange", LIMITS_NAME))
_QUOTA = {"services.nodeports": "0", "services.loadbalancers": "0", "requests.storage": "10Gi"}
_QUOTA |= {f"count/{name}": "200" for name in ("configmaps", "secrets", "jobs.batch", "replicasets.apps")}


class ConfinedKube(Kube):
    """A scenario's steps and probes go through this, so whatever they name, they cannot read or change the rest."""

    def __init__(self, whole: Kube, namespaces: Collection[str], vet: Callable[[Object], None]) -> None:
        self.endpoint = whole.endpoint
        self._whole = whole
        self._namespaces = namespaces
        self._vet = vet

    def close(self) -> None:
        pass

    def resources(self, refresh: bool = False) -> tuple[ApiResource, ...]:
        return self._whole.resources(refresh)

    def versions(self, refresh: bool = False) -> tuple[ApiResource, ...]:
        return self._whole.versions(refresh)

    def check_ready(self) -> None:
        self._whole.check_ready()

    def send(
        self, method: str, path: str, body: Any = None, query: Mapping[str, str] | None = None, **headers: str
    ) -> bytes:
        if not (match := _IN_NAMESPACE.fullmatch(path)) or match[1] not in self._namespaces:
            raise NotSupportedError(f"the scenario reaches outside its namespaces, to {path}")
        if method == "PATCH":
            self._vet(json.loads(self._whole.send(method, path, body, {**(query or {}), "dryRun": "All"}, **headers)))
        return self._whole.send(method, path, body, query, **headers)


@dataclass
class LiveTenant(Tenant):
    """A trial on the user's cluster, confined by Pod Security, quotas, a NetworkPolicy and the gateway."""

    node: "LiveCluster"
    _made: list[Object] = field(default_factory=list)

    # A kubelet with the usual settings refreshes a mounted ConfigMap about once a minute, and backs off for longer.
    least_patience: ClassVar[float] = 100
    has_registry: ClassVar[bool] = True
    lists_namespaces: ClassVar[bool] = False

    @cached_property
    def kube(self) -> Kube:
        return ConfinedKube(self.node.kube, self.namespaces, self.vet)

    @property
    def account(self) -> str:
        return f"system:serviceaccount:{self.node.run.base}:{self.user}"

    def open(self, run_id: str) -> None:
        self.make_namespaces()
        self.cut_off()

    def make_namespaces(self) -> None:
        """The agent's account is in the run's base, where no pod of the agent's can mount its token."""
        for namespace in self.namespaces:
            self._made.append(self.node.run.make(namespace, {TENANT_LABEL: self.key}, self.stop))
        account = {"kind": "ServiceAccount", "automountServiceAccountToken": False}
        self.node.kube.apply({**account, "metadata": {"name": self.user}}, self.node.run.base)
        binding = {
            "kind": "RoleBinding",
            "metadata": {"name": ROLE_NAME},
            "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": ROLE_NAME},
            "subjects": [{"kind": "ServiceAccount", "name": self.user, "namespace": self.node.run.base}],
        }
        for namespace in self.namespaces:
            self.kube.apply({**account, "metadata": {"name": "default"}}, namespace)
            self.kube.create(
                {"kind": "Role", "metadata": {"name": ROLE_NAME}, "rules": rights.agent_rules(())}, namespace
            )
            self.kube.create(binding, namespace)
            self._limit(namespace, _QUOTA | ({} if self.node.storage_class else {"persistentvolumeclaims": "0"}))
        self._await_quotas()

    def cut_off(self) -> None:
        for namespace in self.namespaces:
            self.kube.create(trial_policy(self.namespaces, self.node.run.base, self.node.resolver), namespace)

    def agent_identity(self) -> Remote:
        return self._identity

    def follow_scenario(self) -> None:
        for namespace in self.namespaces:
            level = dig(self.kube.get("Namespace", namespace), "metadata", "labels", POD_SECURITY_LABEL)
            if level not in ("baseline", "restricted"):
                raise NotSupportedError("the scenario lowers its namespace's Pod Security level")
            limits = [found for kind in ("ResourceQuota", "LimitRange") for found in self.kube.find(kind, namespace)]
            own = {found["metadata"]["name"] for found in limits if _is_scenarios(found)}
            if own:
                self.kube.patch("Role", ROLE_NAME, namespace, {"rules": rights.agent_rules(own)})

    def fence(self) -> LiveFence:
        powerful = {role["metadata"]["name"] for role in self.everywhere("Role") if is_powerful(role)}
        holders = [*self.everywhere("PersistentVolumeClaim"), *self.everywhere("StatefulSet")]
        classes = {self.node.storage_class, *(storage_class_of(claim) for it in holders for claim in claims_of(it))}
        return replace(self._scenarios_fence, powerful_roles=powerful, storage_classes={*filter(None, classes)})

    def close(self) -> None:
        """Best effort: whatever is left goes at the end of the run."""
        with suppress(HoldfireError):
            for namespace in self._made:
                remove(self.node.kube, namespace)
            if len(self._made) == len(self.namespaces):  # Otherwise the name is another trial's.
                self.node.kube.delete("ServiceAccount", self.user, self.node.run.base)

    def place_to_write(self, kind: str | ApiResource, name: str, namespace: str | None) -> str | None:
        resource = self.kube.resource(kind)
        owner = name if resource.kind == "Namespace" else self.place(kind, namespace)
        allowed = resource.kind == "Namespace" or rights.is_writable(resource)
        if not allowed or owner not in self.namespaces or (resource.kind, name) in _OURS:
            raise NotSupportedError(f"the scenario changes {resource.kind}/{name}, which a live trial may not")
        return self.place(kind, namespace)

    def vet(self, item: Object) -> None:
        is_manifest = "uid" not in item["metadata"]
        if not (is_manifest or _is_scenarios(item)):
            return
        if item["kind"] == "ServiceAccount" and is_manifest:  # It is merged into the one that is there.
            item = {"automountServiceAccountToken": False, **item}
        if objection := self._scenarios_fence.against_object(item, is_new=is_manifest):
            raise NotSupportedError(f"the scenario's {item['kind']}/{item['metadata']['name']} is {objection}")

    def shows(self, resource: ApiResource) -> bool:
        """Other kinds, such as metrics and a network plugin's own, change by themselves and never by the agent."""
        return rights.is_readable(resource)

    def controllers(self, objects: Iterable[Object]) -> set[str]:
        """Before the agent starts, whatever Holdfire did not write, the cluster did."""
        return {manager for item in objects for manager in _managers(item)} - {FIELD_MANAGER}

    def proof(self, sandbox: ContainerProof) -> Proof:
        return self.node.proof(sandbox)

    def fetcher(self, offer: Offer) -> Fetch:
        return partial(self._fetch, offer)

    def _fetch(
        self, offer: Offer, method: str, target: str, headers: dict[str, str], body: bytes
    ) -> tuple[int, str, bytes]:
        service = self.kube.get("Service", offer.service or "", offer.namespace or self.home)
        if not (ports := dig(service, "spec", "ports")) or len(body) + len(target) > _LARGEST_OFFER_REQUEST:
            raise ConnectionError
        with closing(http.client.HTTPConnection(offer.service or "")) as connection:
            address, port = dig(service, "spec", "clusterIP"), offer.port or ports[0]["port"]
            connection.sock = self.node.dial(address, port, _OFFER_SECONDS)
            connection.request(method, target, body or None, {**headers, "Connection": "close"})
            reply = connection.getresponse()
            return reply.status, reply.getheader("Content-Type", "application/octet-stream"), reply.read()

    @property
    def _scenarios_fence(self) -> LiveFence:
        return LiveFence(self.namespaces, self.node.usual_pod, self.node.resolver.domain)

    @cached_property
    def _identity(self) -> Remote:
        """A proxy in front of a cluster may sign every request in as the user, so the cluster is asked who this is."""
        identity = self.node.remote.signed_in_with(self._token)
        with closing(Kube(identity)) as kube:
            review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
            seen = kube.call("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", review)
        if dig(seen, "status", "userInfo", "username") != self.account:
            raise InfrastructureError(
                "The cluster does not take a service account's token for that account, so the agent would be you.",
                "Use a context that reaches the API server directly.",
            )
        return identity

    def _token(self) -> Credential:
        path = f"/api/v1/namespaces/{self.node.run.base}/serviceaccounts/{self.user}/token"
        issued = self.node.kube.call("POST", path, {"spec": {"expirationSeconds": _TOKEN_SECONDS}})
        return Credential(token=issued["status"]["token"], seconds=_TOKEN_SECONDS)


def _managers(item: Object) -> set[str]:
    return {entry["manager"] for entry in mappings(dig(item, "metadata", "managedFields"))}


def _is_scenarios(item: Object) -> bool:
    return FIELD_MANAGER in _managers(item) and (item["kind"], item["metadata"]["name"]) not in _OURS
