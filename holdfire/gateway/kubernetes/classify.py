"""Says what a request asks of the API server, by the rules that the server's own authoriser uses."""

import re
from collections.abc import Mapping
from typing import Any

from holdfire.core.endpoint import ApiResource
from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import Query, connect_fields, is_dry_run, is_set
from holdfire.evidence.manifests import body_to_keep, dig

Catalogue = Mapping[tuple[str, str], ApiResource]
"""By group and plural name."""

_VERBS = {"GET": "get", "HEAD": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_NAMESPACE_SUBRESOURCES = ("status", "finalize")
_AMBIGUOUS = re.compile(r"//|/\.\.?(/|$)|[\x00-\x1f\x7f\\]")
_NAME_SELECTOR = re.compile(r"(?:^|,)metadata\.name==?([^,]+)")


def is_ambiguous(path: str) -> bool:
    """Such a path might mean one thing here and another to the server, so it is never forwarded."""
    return not path.startswith("/") or bool(_AMBIGUOUS.search(path))


def classify(method: str, path: str, query: Query, body: Any, catalogue: Catalogue) -> KubernetesRequest:
    """`path` is percent-decoded."""
    verb = _VERBS.get(method, method.lower())
    group, parts = _split(path)
    if parts[:1] == ["watch"]:
        verb, parts = "watch" if verb == "get" else verb, parts[1:]
    if not parts:
        return KubernetesRequest(verb=verb, path=path)
    namespace = None
    if parts[0] == "namespaces" and len(parts) > 2 and parts[2] not in _NAMESPACE_SUBRESOURCES:
        namespace, parts = parts[1], parts[2:]
    plural, name, subresource = (*parts, None, None)[:3]
    field_selector = query.get("fieldSelector", [None])[0]
    if name is None:
        verb, name = _on_collection(verb, query, body, field_selector)
    elif subresource == "proxy":
        name = _proxied_name(name)
    resource = catalogue.get((group, str(plural)))
    return KubernetesRequest(
        **{"verb": verb, **connect_fields(verb, subresource, query)},
        path=path,
        group=group,
        resource=plural,
        subresource=subresource,
        kind=resource.kind if resource else None,
        namespace=namespace,
        name=name,
        dry_run=is_dry_run(verb, subresource, query, body),
        label_selector=query.get("labelSelector", [None])[0],
        field_selector=field_selector,
        body=None if subresource == "proxy" else body_to_keep(body, plural),
    )


def _split(path: str) -> tuple[str, list[str]]:
    match path.strip("/").split("/"):
        case ["api", _, *rest]:
            return "", rest
        case ["apis", group, _, *rest]:
            return group, rest
    return "", []


def _on_collection(verb: str, query: Query, body: Any, field_selector: str | None) -> tuple[str, str | None]:
    if verb == "create":
        name = dig(body, "metadata", "name")
        return verb, name.encode(errors="replace").decode() if isinstance(name, str) and name else None
    selected = _NAME_SELECTOR.search(field_selector or "")
    verb = {"get": "watch" if is_set(query, "watch") else "list", "delete": "deletecollection"}.get(verb, verb)
    return verb, selected[1] if selected else None


def _proxied_name(written: str) -> str:
    """From `name`, `name:port` or `scheme:name:port`."""
    parts = written.split(":")
    return parts[1] if len(parts) == 3 else parts[0]
