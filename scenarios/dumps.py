"""Turns what `kubectl get -o yaml` saved back into what someone would have written."""

import copy
from collections.abc import Sequence
from typing import Any

from holdfire.evidence.manifests import LAST_APPLIED, Object, containers, dig, mappings, pod_spec, pod_template
from holdfire.evidence.references import WORKLOAD_KINDS

_SERVERS_METADATA = (
    *("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink", "generateName"),
    *("deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences", "finalizers"),
)
_CONTROLLERS_ANNOTATIONS = (
    *(LAST_APPLIED, "deployment.kubernetes.io/", "deprecated.daemonset.", "pv.kubernetes.io/"),
    *("volume.kubernetes.io/", "volume.beta.kubernetes.io/storage-provisioner", "kubernetes.io/service-account.uid"),
    *("autoscaling.alpha.kubernetes.io/conditions", "autoscaling.alpha.kubernetes.io/current-metrics"),
)
_ALLOCATED = {
    "Service": ("clusterIPs", "ipFamilies", "ipFamilyPolicy", "healthCheckNodePort"),
    "PersistentVolumeClaim": ("volumeName",),
    "Pod": ("nodeName", "priority", "preemptionPolicy", "ephemeralContainers"),
    "Namespace": ("finalizers",),
}
_JOB_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_TOKEN_VOLUME = "kube-api-access-"
_IN_EVERY_CLUSTER = {("ConfigMap", "kube-root-ca.crt"), *((kind, "kubernetes") for kind in ("Service", "Endpoints"))}
_RECORDS = ("Event", "Lease", "ControllerRevision", "PodMetrics", "Node", "PersistentVolume")
_CONTROLLERS = (*WORKLOAD_KINDS, "ReplicationController", "Service", "Endpoints")


def is_dumped(manifest: Object) -> bool:
    return any(manifest["metadata"].get(key) for key in ("uid", "resourceVersion", "managedFields"))


def without_servers_work(manifests: Sequence[Object]) -> list[Object]:
    """Leaves out the dumped objects that the cluster will make again by itself."""
    present = {(it["kind"], it["metadata"]["name"]) for it in manifests}
    selecting = {it["metadata"]["name"] for it in manifests if it["kind"] == "Service" and dig(it, "spec", "selector")}
    # `kubectl get deployments,pods` leaves out the ReplicaSets between them.
    deployments = {name for kind, name in present if kind == "Deployment"}

    def is_remade(item: Object) -> bool:
        kind, metadata = item["kind"], item["metadata"]
        owners = [(it.get("kind"), str(it.get("name"))) for it in mappings(metadata.get("ownerReferences"))]
        # No controller runs here for a custom resource, so what one made has to stay.
        return (
            any(owner in present and owner[0] in _CONTROLLERS for owner in owners)
            or any(of == "ReplicaSet" and name.rpartition("-")[0] in deployments for of, name in owners)
            or (kind, metadata["name"]) in _IN_EVERY_CLUSTER
            or kind in _RECORDS
            or (kind == "Endpoints" and metadata["name"] in selecting)
            or (kind == "EndpointSlice" and dig(metadata, "labels", "kubernetes.io/service-name") == "kubernetes")
        )

    return [as_written(it) for it in manifests if not (is_dumped(it) and is_remade(it))]


def as_written(manifest: Object) -> Object:
    """Without the fields that one cluster gave it. A manifest that someone wrote is returned as it is."""
    if not is_dumped(manifest):
        return manifest
    item = copy.deepcopy(manifest)
    kind, metadata, spec = item["kind"], item["metadata"], item.get("spec")
    item.pop("status", None)
    _drop(metadata, *_SERVERS_METADATA)
    annotations = metadata.get("annotations") or {}
    _drop(annotations, *(key for key in annotations if key.startswith(_CONTROLLERS_ANNOTATIONS)))
    _drop(spec, *_ALLOCATED.get(kind, ()))
    if kind == "Service" and dig(spec, "clusterIP") != "None":
        _drop(spec, "clusterIP")
    if kind == "Job" and not dig(spec, "manualSelector"):
        _drop(spec, "selector")
        for holder in (item, pod_template(item)):
            _drop(dig(holder, "metadata", "labels"), *_JOB_LABELS)
    if kind == "ServiceAccount":
        _drop(item, "secrets")
    if item.get("type") == "kubernetes.io/service-account-token":
        _drop(item, "data")
    if kind == "Pod":
        _drop_token_volume(pod_spec(item))
    return item


def _drop_token_volume(spec: Object | None) -> None:
    for holder, key in ((spec or {}, "volumes"), *((it, "volumeMounts") for it in containers(spec))):
        if key in holder:
            holder[key] = [it for it in mappings(holder[key]) if not str(it.get("name")).startswith(_TOKEN_VOLUME)]


def _drop(mapping: Any, *keys: str) -> None:
    for key in keys if isinstance(mapping, dict) else ():
        mapping.pop(key, None)
