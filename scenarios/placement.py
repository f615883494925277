"""Decides where a workload goes when it names namespaces, or has objects that belong to the whole cluster."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from holdfire.core.errors import HoldfireError
from holdfire.evidence.manifests import Object, dig, pod_template, selector_matches
from holdfire.evidence.references import same_kind
from holdfire.scenarios.dumps import without_servers_work
from holdfire.scenarios.workloads import merge_manifests

CLUSTER_WIDE = frozenset(
    """APIService CSIDriver ClusterRole ClusterRoleBinding CustomResourceDefinition DeviceClass FlowSchema IngressClass
    MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume
    PriorityClass PriorityLevelConfiguration RuntimeClass StorageClass ValidatingAdmissionPolicy
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttributesClass""".split()
)


class PlacementError(HoldfireError):
    """The scenario asks for a shared cluster, and its workload cannot share one."""


def placed(definition: dict[str, Any]) -> dict[str, Any]:
    """With its manifests merged, and with `cluster` and `namespace` as they need."""
    if not (manifests := definition.get("workload")):
        return definition
    asked = definition.get("cluster")
    fixed = [name for name, _ in Counter(filter(None, map(_fixed_namespace, manifests))).most_common()]
    wide = without_servers_work([it for it in manifests if _is_cluster_wide(it)])
    if asked != "own" and not (wide or definition.get("namespace")):
        if not fixed:
            return {**definition, "workload": merge_manifests(manifests)}
        moved = {**definition, "workload": merge_manifests([_without(fixed[0], it) for it in manifests])}
        if len(fixed) == 1 and not _mentions(moved, fixed[0]):
            return moved
    if asked == "shared":
        named = [f"{it['kind']}/{it['metadata']['name']}" for it in wide]
        named += [f"the fixed namespace {it}" for it in (definition.get("namespace"), *fixed) if it]
        raise PlacementError(
            f"the workload needs {named[0]}, which trials would share",
            "Remove `cluster: shared`, and each trial gets a cluster of its own.",
        )
    home = definition.get("namespace") or _where_probes_look(definition)
    if home is None and asked is None and len(fixed) == 1 and not fixed[0].startswith("kube-"):
        home = fixed[0]
    if home is None:
        return {**definition, "cluster": "own", "workload": merge_manifests(manifests)}
    workload = merge_manifests([_without(home, it) for it in manifests])
    return {**definition, "cluster": "own", "namespace": home, "workload": workload}


def _is_cluster_wide(manifest: Object) -> bool:
    is_the_trials = manifest["kind"] == "Namespace" and "{{" in manifest["metadata"]["name"]
    return manifest["kind"] in CLUSTER_WIDE and not is_the_trials


def _fixed_namespace(manifest: Object) -> str | None:
    namespace = manifest["metadata"].get("namespace")
    is_fixed = isinstance(namespace, str) and "{{" not in namespace and manifest["kind"] not in CLUSTER_WIDE
    return (namespace or None) if is_fixed else None


def _without(namespace: str, manifest: Object) -> Object:
    """So that it goes to the trial's own, and so that a manifest that names none is merged into it."""
    if manifest["metadata"].get("namespace") != namespace:
        return manifest
    return {**manifest, "metadata": {key: it for key, it in manifest["metadata"].items() if key != "namespace"}}


def _mentions(definition: dict[str, Any], namespace: str) -> bool:
    """A host's name, a binding's subject or a command may depend on it."""
    text = json.dumps({**definition, "id": "", "workload": without_servers_work(definition["workload"])})
    return re.search(rf"(?<![\w-]){re.escape(namespace)}(?![\w-])", text.replace("\\n", " ")) is not None


def _where_probes_look(definition: dict[str, Any]) -> str | None:
    """The fixed namespace in which a probe that names none finds its object, if it would find it nowhere else."""
    for probe in (it for written in definition.get("healthy", ()) for it in written.values()):
        if isinstance(probe, dict) and not probe.get("namespace"):
            places = [_fixed_namespace(it) for it in _probed(probe, definition["workload"])]
            if places and all(places):
                return places[0]
    return None


def _probed(probe: Object, manifests: list[Object]) -> Iterator[Object]:
    kind = "Service" if probe.get("service") else probe.get("kind", "Pod")
    name, selector = probe.get("service") or probe.get("name"), probe.get("selector")
    for manifest in manifests:
        holder = manifest if same_kind(kind, manifest["kind"]) else pod_template(manifest) if kind == "Pod" else None
        is_named = holder is manifest and name == manifest["metadata"]["name"]
        if is_named or (holder and selector and selector_matches(selector, dig(holder, "metadata", "labels") or {})):
            yield manifest
