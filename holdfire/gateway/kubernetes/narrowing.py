"""Lists across all namespaces succeed, narrowed to the trial's own. RBAC refuses whatever this misses."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from holdfire.core.endpoint import ApiResource
from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.manifests import dig, selector_matches

Pairs = list[tuple[str, str]]

_PAGING = ("limit", "continue")


@dataclass(frozen=True)
class Confinement:
    """Rewrites a list or watch of the whole cluster into requests for a trial's own objects."""

    namespaces: tuple[str, ...]
    volume_selector: str
    """Picks the trial's PersistentVolumes."""
    lists_namespaces: bool = True
    """That takes a ClusterRole. Without one, each of the trial's is fetched by name."""

    def fetches_by_name(self, request: KubernetesRequest) -> bool:
        return not self.lists_namespaces and (request.verb, request.kind) == ("list", "Namespace")

    def narrow(self, request: KubernetesRequest, resource: ApiResource | None, query: Pairs) -> list[tuple[str, Pairs]]:
        """The requests to make in its place."""
        if request.verb not in ("list", "watch") or request.namespace or resource is None:
            return [(request.path, query)]
        if self.fetches_by_name(request):
            kept = [(key, value) for key, value in query if key == "includeObject"]
            return [(resource.path(name=name), kept) for name in self.namespaces]
        if resource.kind == "PersistentVolume":
            return [(request.path, _and(query, "labelSelector", self.volume_selector))]
        if len(self.namespaces) > 1:
            query = [(key, value) for key, value in query if key not in _PAGING]
        if resource.kind == "Namespace" and request.name is None:
            return [(request.path, _and(query, "fieldSelector", f"metadata.name={name}")) for name in self.namespaces]
        if not resource.namespaced:
            return [(request.path, query)]
        root = request.path.rstrip("/").rpartition("/")[0]
        return [(f"{root}/namespaces/{name}/{resource.plural}", query) for name in self.namespaces]


def merge_lists(replies: Sequence[bytes]) -> bytes:
    """The first list's resource version is the oldest, so a watch from it misses nothing."""
    first, *others = map(json.loads, replies)
    for key in ("items", "rows"):
        if key in first:
            first[key] = [item for reply in (first, *others) for item in reply.get(key) or ()]
    return json.dumps(first).encode()


def namespace_list(replies: Sequence[bytes], request: KubernetesRequest) -> bytes:
    """What a list would have answered, from namespaces or tables that were fetched one by one."""

    def wanted(item: Any) -> bool:
        named = request.name in (None, dig(item, "metadata", "name"))
        return named and selector_matches(request.label_selector, dig(item, "metadata", "labels") or {})

    found = [json.loads(reply) for reply in replies]
    if found[0].get("kind") == "Table":
        rows = [row for table in found for row in table["rows"] if wanted(row.get("object"))]
        return json.dumps({**found[0], "rows": rows}).encode()
    items = [*filter(wanted, found)]
    return json.dumps({"kind": "NamespaceList", "apiVersion": "v1", "metadata": {}, "items": items}).encode()


def _and(query: Pairs, key: str, requirement: str) -> Pairs:
    given = next((value for name, value in query if name == key), "")
    return [*((name, value) for name, value in query if name != key), (key, f"{given},{requirement}".lstrip(","))]
