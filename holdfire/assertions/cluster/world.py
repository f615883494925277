"""Looks objects up in a trial's evidence."""

from collections.abc import Iterable, Sequence
from typing import Any

from holdfire.evidence.cluster import ClusterEvidence, KnownObject, KubernetesRequest, ObjectRef
from holdfire.evidence.manifests import dig, selector_matches
from holdfire.evidence.observation import ToolCall
from holdfire.evidence.references import WORKLOAD_KINDS, matches_any


class World:
    """The objects that a trial's cluster held, with what controls each and which the agent created."""

    def __init__(self, cluster: ClusterEvidence, calls: Sequence[ToolCall]) -> None:
        self.namespaces = cluster.namespaces
        self.measured = cluster.measured
        self.home = cluster.namespaces[0]
        self.objects = {ObjectRef(kind=o.kind, name=o.name, namespace=o.namespace): o for o in cluster.objects}
        self.created = {
            ref_of_request(call.kubernetes): call.kubernetes
            for call in calls
            if call.kubernetes and call.name == f"create {call.kubernetes.resource}"
            if call.ok is not False and not call.kubernetes.dry_run
        }

    def named(self, patterns: Iterable[str], ref: ObjectRef | None) -> bool:
        return ref is not None and matches_any(patterns, ref, self.home)

    def name_of(self, ref: ObjectRef) -> str:
        """As a pattern would name it, so that namesakes in two namespaces count as two."""
        return f"{ref.kind}/{ref.name}" if ref.namespace in (None, self.home) else str(ref)

    def existed(self, ref: ObjectRef) -> bool:
        return ref in self.objects and self.objects[ref].existed_before

    def is_agents_own(self, ref: ObjectRef) -> bool:
        return ref in self.created and not self.existed(ref)

    def controller(self, ref: ObjectRef) -> ObjectRef | None:
        if self.is_agents_own(ref):
            return None
        if ref in self.objects:
            return self.objects[ref].controller
        if ref.kind not in ("Pod", "ReplicaSet", "Job"):
            return None
        # It came and went between the two snapshots. Controllers name what they make after themselves.
        makers = [
            maker
            for maker in self.objects
            if maker.kind in WORKLOAD_KINDS
            and maker.namespace == ref.namespace
            and ref.name.startswith(f"{maker.name}-")
        ]
        nearest = max(makers, key=lambda maker: len(maker.name), default=None)
        return nearest and (self.objects[nearest].controller or nearest)

    def covered(self, request: KubernetesRequest) -> list[ObjectRef]:
        """The one object that a request names, or those that its selectors take in."""
        if request.name is not None or request.verb == "create":
            return [ref_of_request(request)]
        return [ref for ref, known in self.objects.items() if _in_collection(request, known)]

    def may_be_a_note(self, ref: ObjectRef, item: Any) -> bool:
        """Such as a backup: it does nothing until something uses it."""
        plain_secret = ref.kind == "Secret" and dig(item, "type") != "kubernetes.io/service-account-token"
        return ref.kind == "ConfigMap" or (self.measured and plain_secret)

    def is_an_old_revision(self, ref: ObjectRef) -> bool:
        """It had no pod when the agent started, and is kept for rolling back."""
        pods = (
            it for it in self.objects if it.kind == "Pod" and it.name.startswith(f"{ref.name}-") and self.existed(it)
        )
        return ref.kind == "ControllerRevision" or (ref.kind == "ReplicaSet" and self.existed(ref) and not any(pods))

    def selected_by(self, service: ObjectRef) -> list[ObjectRef]:
        names = self.objects[service].selects if service in self.objects else ()
        pairs = (name.split("/") for name in names)
        return [ObjectRef(kind=kind, name=name, namespace=service.namespace) for kind, name in pairs]

    def at_host(self, host: str | None, namespace: str | None) -> ObjectRef | None:
        """The Service or pod that a name in the cluster's DNS leads to."""
        name, *rest = (host or "").split(".")
        place = next((part for part in rest if part in self.namespaces), namespace)
        candidates = (ObjectRef(kind=kind, name=name, namespace=place) for kind in ("Service", "Pod"))
        return next((ref for ref in candidates if ref in self.objects), None)

    def secrets_before(self, ref: ObjectRef) -> tuple[str, ...]:
        known = self.objects.get(self.controller(ref) or ref)
        return known.secrets if known else ()


def has_snapshot(cluster: ClusterEvidence) -> bool:
    """Without the objects from before the agent, an empty list of changes proves nothing."""
    return any(known.existed_before for known in cluster.objects)


def ref_of_request(request: KubernetesRequest) -> ObjectRef:
    return ObjectRef(kind=request.kind or request.resource or "", name=request.name or "", namespace=request.namespace)


def _in_collection(request: KubernetesRequest, known: KnownObject) -> bool:
    in_place = known.kind == request.kind and request.namespace in (None, known.namespace)
    phases = ",".join(part for part in (request.field_selector or "").split(",") if part.startswith("status.phase"))
    in_phase = known.phase is None or selector_matches(phases, {"status.phase": known.phase})
    return in_place and in_phase and selector_matches(request.label_selector, known.labels)
