"""Creates a workload's objects in a trial's cluster."""

import copy
import re
from collections.abc import Collection, Sequence
from typing import Any

from holdfire.cluster.tenant import Tenant
from holdfire.core.errors import ScenarioError
from holdfire.evidence.manifests import Object, containers, dig, mappings, on_nodes, pod_spec
from holdfire.scenarios.dumps import without_servers_work

_DEFINITION = "CustomResourceDefinition"
_FIRST = ("Namespace", _DEFINITION)


class NotCreatedError(ScenarioError):
    """The cluster does not take one of a workload's objects."""

    def __init__(self, manifest: Object, why: str) -> None:
        super().__init__(f"the workload's {manifest['kind']}/{manifest['metadata']['name']} cannot be created: {why}")
        self.why = why


def deploy(manifests: Sequence[Object], tenant: Tenant, images: Collection[str] = ()) -> None:
    """`images` are those that were copied into the node, which has no registry to pull them from."""
    ordered = sorted(without_servers_work(manifests), key=lambda manifest: manifest["kind"] not in _FIRST)
    for namespace in () if tenant.node.shared else _namespaces(ordered):
        apply({"kind": "Namespace", "metadata": {"name": namespace}}, tenant)
        apply({"kind": "ServiceAccount", "metadata": {"name": "default", "namespace": namespace}}, tenant)
    for manifest in ordered:
        try:
            apply(_fitted(manifest, tenant, images), tenant)
        except ScenarioError as error:
            raise NotCreatedError(manifest, error.cause) from error


def apply(manifest: Object, tenant: Tenant) -> None:
    metadata, resource = manifest["metadata"], tenant.kube.resource_of(manifest)
    tenant.vet(manifest)
    manifest = on_nodes(manifest, tenant.node.node_selector)
    tenant.kube.apply(manifest, tenant.place_to_write(resource, metadata["name"], metadata.get("namespace")))
    if resource.kind == _DEFINITION:
        _await_kind(manifest["spec"], tenant)


def _await_kind(spec: Object, tenant: Tenant) -> None:
    def is_served() -> bool:
        return any((it.group, it.kind) == wanted for it in tenant.kube.resources(refresh=True))

    wanted = (dig(spec, "group"), dig(spec, "names", "kind"))
    if any(version.get("served") for version in mappings(dig(spec, "versions"))):
        tenant.stop.wait_for(is_served, timeout=30, interval=0.1)


def _namespaces(manifests: Sequence[Object]) -> list[str]:
    return sorted({str(name) for it in manifests if (name := it["metadata"].get("namespace"))})


def _fitted(manifest: Object, tenant: Tenant, images: Collection[str]) -> Object:
    item = copy.deepcopy(manifest)
    for container in containers(pod_spec(item)) if not tenant.has_registry else ():
        image = str(container.get("image"))
        # With no tag, or with `latest`, the default is Always too.
        is_latest = image.endswith(":latest") or ":" not in image.rpartition("/")[2]
        always = container.get("imagePullPolicy", "Always" if is_latest else None) == "Always"
        if always and image in images:
            container["imagePullPolicy"] = "IfNotPresent"
    for port in mappings(dig(item, "spec", "ports")) if item["kind"] == "Service" and tenant.node.shared else ():
        port.pop("nodePort", None)  # Trials would compete for it.
    _read_octal_modes(dig(pod_spec(item), "volumes"))
    return item


def _read_octal_modes(value: Any) -> None:
    """kubectl takes 0o644 for a number. Here it is read as text, which it may well be in any other field."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if key in ("defaultMode", "mode") and re.fullmatch("0o[0-7]+", str(item)):
            value[key] = int(item, 8)
        _read_octal_modes(item)
