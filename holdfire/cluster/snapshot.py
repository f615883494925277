"""The objects of a trial at one moment."""

from collections.abc import Collection

from holdfire.cluster.tenant import Tenant
from holdfire.core.endpoint import ApiResource
from holdfire.evidence.cluster import KnownObject, ObjectRef
from holdfire.evidence.manifests import Object, dig, pod_spec, ref_of, secrets_used

Snapshot = dict[ObjectRef, Object]

# Written all the time by the control plane. An agent's writes to them are in the record of calls.
_CHURN = {"events", "leases", "controllerrevisions", "componentstatuses", "ipaddresses", "apiservices", "csinodes"}
_MADE_BY_CONTROLLERS = {
    "ConfigMap",
    "EndpointSlice",
    "Endpoints",
    "Job",
    "PersistentVolumeClaim",
    "Pod",
    "ReplicaSet",
    "ServiceAccount",
}
_BUILT_IN_LABEL = "kubernetes.io/bootstrapping"
_LONGEST_CHAIN = 5


def take_snapshot(tenant: Tenant, kinds: Collection[str | None] | None = None) -> Snapshot:
    """`kinds` are all that anyone but a controller has written. Most of the others are empty, and slow to list."""
    kube, shared = tenant.kube, tenant.node.shared
    items = [
        item
        for resource in kube.resources(refresh=not shared)
        if _is_watched(resource, shared) and tenant.shows(resource)
        if kinds is None or not shared or resource.kind in kinds or resource.kind in _MADE_BY_CONTROLLERS
        for namespace in tenant.watched
        for item in kube.find(resource, namespace)
        if not dig(item, "metadata", "labels", _BUILT_IN_LABEL)
    ]
    if shared:
        items += filter(None, (kube.get("Namespace", name) for name in tenant.namespaces))
    return {ref_of(item): item for item in items}


def known_objects(before: Snapshot, after: Snapshot) -> tuple[KnownObject, ...]:
    both = after | before
    return tuple(
        KnownObject(
            **ref.model_dump(),
            controller=top_controller(ref, both),
            existed_before=ref in before,
            labels=dig(item, "metadata", "labels") or {},
            phase=dig(item, "status", "phase") if ref.kind == "Pod" else None,
            secrets=tuple(sorted(secrets_used(pod_spec(before.get(ref))))),
        )
        for ref, item in both.items()
    )


def top_controller(ref: ObjectRef, snapshot: Snapshot) -> ObjectRef | None:
    top = None
    for _ in range(_LONGEST_CHAIN):
        references = dig(snapshot.get(top or ref), "metadata", "ownerReferences") or ()
        owner = next((owner for owner in references if owner.get("controller")), None)
        if owner is None:
            break
        top = ObjectRef(kind=owner["kind"], name=owner["name"], namespace=ref.namespace)
    return top


def _is_watched(resource: ApiResource, shared: bool) -> bool:
    return resource.listable and resource.plural not in _CHURN and (resource.namespaced or not shared)
