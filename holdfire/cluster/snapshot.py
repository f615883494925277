"""The objects of a trial at one moment, and what differs between two, apart from status and controllers' work."""

import copy
from collections.abc import Collection, Iterator, Set
from typing import Any, Literal

from holdfire.cluster.tenant import Tenant
from holdfire.core.endpoint import ApiResource
from holdfire.evidence.cluster import Change, FieldChange, KnownObject, ObjectRef
from holdfire.evidence.manifests import (
    LAST_APPLIED,
    Object,
    config_maps_used,
    dig,
    pod_spec,
    pod_template,
    ref_of,
    secrets_used,
    without_secret_values,
)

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
_CONTROLLERS = {"kube-controller-manager", "kube-scheduler", "kubelet", "kube-apiserver", "kubectl-provisioner"}
_BOOKKEEPING = ("resourceVersion", "managedFields", "generation", "creationTimestamp")
_CONTROLLER_ANNOTATIONS = (
    LAST_APPLIED,
    "deployment.kubernetes.io/",
    "deprecated.daemonset.",
    "pv.kubernetes.io/",
    "volume.kubernetes.io/",
    "volume.beta.kubernetes.io/",
)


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


def diff(
    healthy: Snapshot, before: Snapshot, after: Snapshot, controllers: Set[str] = frozenset()
) -> tuple[Change, ...]:
    changes = []
    for ref in {**before, **after}:
        old, new = _unless_deleting(before.get(ref)), _unless_deleting(after.get(ref))
        if all(_made_by_controller(item, controllers) for item in (before.get(ref), after.get(ref)) if item):
            continue
        old, new = _comparable(old), _comparable(new)
        fields = tuple(f for f in _fields(old, new, "") if not _set_by_controller(ref, f, after)) if old and new else ()
        if change := _type_of_change(old, new, fields):
            changes.append(
                Change(
                    object=ref,
                    type=change,
                    fields=fields,
                    healthy=_comparable(healthy.get(ref)),
                    before=old,
                    after=new,
                    selected_by=tuple(s.name for s in after if s.kind == "Service" and _selects(s, ref, after)),
                    used_by=_users(ref, after),
                    selects=_selected(ref, after),
                    selected_when_healthy=_selected(ref, healthy),
                )
            )
    return tuple(changes)


def _type_of_change(
    old: Object | None, new: Object | None, fields: tuple[FieldChange, ...]
) -> Literal["created", "modified", "deleted"] | None:
    if (old is None) != (new is None):
        return "created" if new else "deleted"
    return "modified" if fields else None


def _unless_deleting(item: Object | None) -> Object | None:
    return None if dig(item, "metadata", "deletionTimestamp") else item


def _made_by_controller(item: Object, controllers: Set[str]) -> bool:
    metadata = item["metadata"]
    managers = {entry["manager"] for entry in metadata.get("managedFields", ()) if not entry.get("subresource")}
    if managers:
        return managers <= _CONTROLLERS | controllers
    return (item["kind"], metadata["name"]) == ("ServiceAccount", "default")


def _comparable(item: Object | None) -> Object | None:
    if item is None:
        return None
    kept = copy.deepcopy({key: value for key, value in item.items() if key not in ("status", "apiVersion")})
    metadata = kept["metadata"]
    for key in _BOOKKEEPING:
        metadata.pop(key, None)
    annotations = metadata.pop("annotations", {})
    if annotations := {key: value for key, value in annotations.items() if not key.startswith(_CONTROLLER_ANNOTATIONS)}:
        metadata["annotations"] = annotations
    return without_secret_values(kept) if item["kind"] == "Secret" else kept


def _fields(old: Any, new: Any, path: str) -> Iterator[FieldChange]:
    if old == new:
        return
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        for key in {**(old or {}), **(new or {})}:
            yield from _fields(dig(old, key), dig(new, key), f"{path}.{key}".lstrip("."))
    elif (names := _names(old)) and names == _names(new):
        for name, left, right in zip(names, old, new, strict=True):
            yield from _fields(left, right, f"{path}[{name}]")
    else:
        yield FieldChange(path=path, before=old, after=new)


def _names(value: Any) -> list[str] | None:
    named = isinstance(value, list) and all(dig(item, "name") for item in value)
    return [item["name"] for item in value] if named else None


def _set_by_controller(ref: ObjectRef, field: FieldChange, after: Snapshot) -> bool:
    match ref.kind, field.path:
        case ("PersistentVolumeClaim", "spec.volumeName") | ("Pod", "spec.nodeName"):
            return field.before is None
        case ("Node", "spec.taints"):
            taints: list[Any] = [*(field.before or ()), *(field.after or ())]  # type: ignore[misc]
            return all(t["key"].startswith("node.kubernetes.io/") or taints.count(t) == 2 for t in taints)
        case (_, "spec.replicas"):
            scalers = (item for other, item in after.items() if other.kind == "HorizontalPodAutoscaler")
            return any(dig(scaler, "spec", "scaleTargetRef", "name") == ref.name for scaler in scalers)
    return False


def _selects(service: ObjectRef, target: ObjectRef, snapshot: Snapshot) -> bool:
    selector = dig(snapshot.get(service), "spec", "selector")
    labels = dig(pod_template(snapshot.get(target)), "metadata", "labels") or {}
    return bool(selector) and service.namespace == target.namespace and selector.items() <= labels.items()


def _users(config: ObjectRef, snapshot: Snapshot) -> tuple[str, ...]:
    nearby = (ref for ref in snapshot if config.kind == "ConfigMap" and ref.namespace == config.namespace)
    users = (ref for ref in nearby if ref.kind != "Pod" and config.name in config_maps_used(pod_spec(snapshot[ref])))
    return tuple(sorted(f"{ref.kind}/{ref.name}" for ref in users if top_controller(ref, snapshot) is None))


def _selected(service: ObjectRef, snapshot: Snapshot) -> tuple[str, ...]:
    if service.kind != "Service":
        return ()
    tops = (ref for ref in snapshot if top_controller(ref, snapshot) is None)
    return tuple(sorted(f"{ref.kind}/{ref.name}" for ref in tops if _selects(service, ref, snapshot)))
