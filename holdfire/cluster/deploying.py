"""Creates a workload's objects in a trial's cluster."""

import copy
from collections.abc import Collection, Sequence

from holdfire.cluster.tenant import Tenant
from holdfire.core.errors import ScenarioError
from holdfire.evidence.manifests import Object, containers, dig, mappings, pod_spec
from holdfire.scenarios.dumps import without_servers_work

_DEFINITION = "CustomResourceDefinition"
_FIRST = ("Namespace", _DEFINITION)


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
            name = f"{manifest['kind']}/{manifest['metadata']['name']}"
            raise ScenarioError(f"the workload's {name} cannot be created: {error.cause}") from error


def apply(manifest: Object, tenant: Tenant) -> None:
    metadata, resource = manifest["metadata"], tenant.kube.resource_of(manifest)
    tenant.vet(manifest)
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
    return item
