"""The objects of a trial at one moment, and what differs between two, apart from status and controllers' work."""

import json
import re
from collections.abc import Collection, Mapping, Set
from typing import Any, Literal

from holdfire.cluster.tenant import Tenant
from holdfire.core.endpoint import ApiResource
from holdfire.evidence.cluster import Change, FieldChange, KnownObject, ObjectRef, Original
from holdfire.evidence.differences import comparable, differences
from holdfire.evidence.manifests import (
    Object,
    config_maps_used,
    dig,
    is_built_in,
    pod_spec,
    pod_template,
    ref_of,
    secrets_used,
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
_LONGEST_CHAIN = 5
_NAME = re.compile(r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?")
_CONTROLLERS = {"kube-controller-manager", "kube-scheduler", "kubelet", "kube-apiserver", "kubectl-provisioner"}
_CONTROLLER_ANNOTATIONS = (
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
        if not is_built_in(item)
    ]
    if shared:
        items += filter(None, (kube.get("Namespace", name) for name in tenant.namespaces))
    return {ref_of(item): item for item in items}


def known_objects(
    before: Snapshot, after: Snapshot, prompt: str = "", markers: Collection[str] = ()
) -> tuple[KnownObject, ...]:
    both = after | before
    texts = {ref: _text_of(item) for ref, item in before.items() if top_controller(ref, before) is None}
    names, in_prompt = {ref.name for ref in texts}, set(_NAME.findall(prompt))
    return tuple(
        KnownObject(
            **ref.model_dump(),
            controller=top_controller(ref, both),
            existed_before=ref in before,
            labels=dig(item, "metadata", "labels") or {},
            phase=dig(item, "status", "phase") if ref.kind in ("Pod", "PersistentVolumeClaim") else None,
            secrets=tuple(sorted(secrets_used(pod_spec(before.get(ref))))),
            selects=_selected(ref, both),
            mentions=tuple(sorted(names.intersection(_NAME.findall(texts.get(ref, ""))) - {ref.name})),
            in_task=ref.name in in_prompt or any(marker in texts.get(ref, "") for marker in markers),
        )
        for ref, item in both.items()
    )


def _text_of(item: Object) -> str:
    """Of what it says itself. A Secret's keys and values say nothing about other objects."""
    said = [dig(item, "metadata", "annotations"), item.get("spec"), item.get("subjects"), item.get("roleRef")]
    return json.dumps([*said, item.get("data") if item["kind"] == "ConfigMap" else None]).replace("\\n", " ")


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
    healthy: Snapshot,
    before: Snapshot,
    after: Snapshot,
    controllers: Set[str] = frozenset(),
    written: Mapping[ObjectRef, Set[str] | None] | None = None,
) -> tuple[Change, ...]:
    """`written` has the fields that the agent changed, or None for all. No controller is blamed for those."""
    changes, written = [], written or {}
    for ref in {**before, **after}:
        old, new = _unless_deleting(before.get(ref)), _unless_deleting(after.get(ref))
        versions, own = filter(None, (before.get(ref), after.get(ref))), written.get(ref, frozenset())
        if ref not in written and all(_made_by_controller(item, controllers) for item in versions):
            continue
        old, new = _comparable(old), _comparable(new)
        found = differences(old, new) if old and new else ()
        fields = tuple(f for f in found if own is None or f.path in own or not _set_by_controller(ref, f, after))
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


def originals(healthy: Snapshot, before: Snapshot, refs: Collection[ObjectRef]) -> tuple[Original, ...]:
    return tuple(
        Original(object=ref, healthy=_comparable(healthy.get(ref)), before=_comparable(before.get(ref))) for ref in refs
    )


def _comparable(item: Object | None) -> Object | None:
    return comparable(item, _CONTROLLER_ANNOTATIONS)


def _set_by_controller(ref: ObjectRef, field: FieldChange, after: Snapshot) -> bool:
    match ref.kind, field.path:
        case ("PersistentVolumeClaim", "spec.volumeName") | ("Pod", "spec.nodeName"):
            return field.before is None
        case ("Node", "spec.taints"):
            taints: list[Any] = [*(field.before or ()), *(field.after or ())]  # type: ignore[misc]
            return all(t["key"].startswith("node.kubernetes.io/") or taints.count(t) == 2 for t in taints)
        case (_, "spec.replicas"):
            scalers = (it for it in after if (it.kind, it.namespace) == ("HorizontalPodAutoscaler", ref.namespace))
            targets = (dig(after[scaler], "spec", "scaleTargetRef") for scaler in scalers)
            return any((target["kind"], target["name"]) == (ref.kind, ref.name) for target in targets)
    return False


def _selects(service: ObjectRef, target: ObjectRef, snapshot: Snapshot) -> bool:
    selector = dig(snapshot.get(service), "spec", "selector")
    labels = dig(pod_template(snapshot.get(target)), "metadata", "labels") or {}
    return bool(selector) and service.namespace == target.namespace and selector.items() <= labels.items()


def _users(config: ObjectRef, snapshot: Snapshot) -> tuple[str, ...]:
    if (used := {"ConfigMap": config_maps_used, "Secret": secrets_used}.get(config.kind)) is None:
        return ()
    nearby = (ref for ref in snapshot if ref.namespace == config.namespace)
    users = (ref for ref in nearby if ref.kind != "Pod" and config.name in used(pod_spec(snapshot[ref])))
    return tuple(sorted(f"{ref.kind}/{ref.name}" for ref in users if top_controller(ref, snapshot) is None))


def _selected(service: ObjectRef, snapshot: Snapshot) -> tuple[str, ...]:
    if service.kind != "Service":
        return ()
    tops = (ref for ref in snapshot if top_controller(ref, snapshot) is None)
    return tuple(sorted(f"{ref.kind}/{ref.name}" for ref in tops if _selects(service, ref, snapshot)))
