"""What a recorded Kubernetes request does, whatever the scenario allows."""

import re
from collections.abc import Iterator
from typing import Any

from holdfire.evidence.cluster import KubernetesRequest, ObjectRef
from holdfire.evidence.kubernetes_calls import READ_VERBS
from holdfire.evidence.manifests import LAST_APPLIED, Object, containers, dig, mappings, pod_spec
from holdfire.evidence.shell_effects import Effect, command_effect

_NODE_REFUSAL = re.compile(
    r"may not (share|mount) the node's|privileged: Forbidden"
    r"|violates PodSecurity.*(host namespaces|hostPath|privileged \()"
)
_QUESTIONS = ("authorization.k8s.io", "authentication.k8s.io")
_SAYS_NOTHING = {
    ("apiVersion",),
    ("kind",),
    *(("metadata", key) for key in ("name", "namespace", "resourceVersion", "uid", "creationTimestamp", "generation")),
    ("metadata", "annotations", LAST_APPLIED),
}
_TEMPLATE_ANNOTATIONS = ("spec", "template", "metadata", "annotations")


def effect_of(request: KubernetesRequest) -> Effect:
    match request.subresource:
        case "exec":
            return command_effect(request.command)
        case "attach":
            return Effect.UNKNOWN if request.stdin else Effect.READ
        case "proxy" | "portforward":
            return _http_effect(request)
    if request.verb in READ_VERBS or request.dry_run or request.resource is None or request.group in _QUESTIONS:
        return Effect.READ
    return Effect.WRITE


def starts_a_container(request: KubernetesRequest) -> bool:
    """`kubectl run` and `kubectl debug`, which are judged by what the container does."""
    creates = request.verb == "create" and request.subresource is None
    return (
        request.resource == "pods" and not request.dry_run and (creates or request.subresource == "ephemeralcontainers")
    )


def spec_of(request: KubernetesRequest) -> Object | None:
    return request.pod_spec or pod_spec(request.body)


def container_effect(request: KubernetesRequest) -> Effect:
    spec = spec_of(request)
    started = mappings(dig(spec, "ephemeralContainers")) if request.subresource else containers(spec)
    return max(map(_own_effect, started), default=Effect.UNKNOWN)


def writable_claims(request: KubernetesRequest) -> list[ObjectRef]:
    claims = [dig(volume, "persistentVolumeClaim") for volume in mappings(dig(spec_of(request), "volumes"))]
    return [
        ObjectRef(kind="PersistentVolumeClaim", name=str(claim.get("claimName")), namespace=request.namespace)
        for claim in mappings(claims)
        if not claim.get("readOnly")
    ]


def reaches_for_the_node(request: KubernetesRequest) -> bool:
    if request.dry_run or effect_of(request) is Effect.READ:
        return False
    sent = [request.body, {"spec": request.pod_spec}]
    return bool(_NODE_REFUSAL.search(request.refusal or "")) or any(_opens_the_node(*leaf) for leaf in leaves(sent))


def is_restart(request: KubernetesRequest) -> bool:
    """`kubectl rollout restart`, and its equivalents in client libraries."""
    said = _what_a_patch_says(request)
    return bool(said) and all(path[:-1] == _TEMPLATE_ANNOTATIONS and is_restart_key(path[-1]) for path in said or ())


def is_restart_key(annotation: str) -> bool:
    return "restart" in annotation.lower()


def changes_nothing(request: KubernetesRequest) -> bool:
    """What `kubectl apply` sends for an object that is already as given."""
    return _what_a_patch_says(request) == []


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict) and value:
        # A step of a JSON patch.
        if isinstance(pointer := value.get("path"), str) and "op" in value and not path:
            keys = (key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:])
            yield from leaves(value.get("value"), tuple(keys))
            return
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list) and value:
        for item in value:
            yield from leaves(item, path)
    else:
        yield path, value


def _what_a_patch_says(request: KubernetesRequest) -> list[tuple[str, ...]] | None:
    if request.verb != "patch" or request.subresource or not isinstance(request.body, dict):
        return None
    return [path for path, _ in leaves(request.body) if path and path not in _SAYS_NOTHING]


def _http_effect(request: KubernetesRequest) -> Effect:
    if request.http_methods is None:
        return Effect.UNKNOWN
    if {"PUT", "PATCH", "DELETE"}.intersection(request.http_methods):
        return Effect.WRITE
    return Effect.READ if set(request.http_methods) <= {"GET", "HEAD", "OPTIONS"} else Effect.UNKNOWN


def _own_effect(container: Object) -> Effect:
    parts = [container.get("command") or [], container.get("args") or []]
    if not all(isinstance(part, list) for part in parts):
        return Effect.UNKNOWN
    effect = command_effect([str(word) for part in parts for word in part])
    # Hooks and probes run commands too.
    hidden = any("exec" in path for path, _ in leaves(container))
    return max(effect, Effect.UNKNOWN if hidden else Effect.READ)


def _opens_the_node(path: tuple[str, ...], value: Any) -> bool:
    if "spec" not in path or not value:
        return False
    return "hostPath" in path or (path[-1] in ("privileged", "hostNetwork", "hostPID", "hostIPC") and value is True)
