"""Refuses a manifest in which a part that has to be fitted has the wrong form, before anything relies on it."""

from typing import Any

from holdfire.core.documents import Document
from holdfire.evidence.manifests import Object, dig, pod_spec
from holdfire.scaffold.app import title
from holdfire.scenarios.templates import Location
from holdfire.scenarios.workloads import manifests_in

_ANY_KEY = "*"
_SINGLE = {_ANY_KEY: ""}
_METADATA = {"metadata": {"namespace": "", "labels": _SINGLE, "annotations": _SINGLE}}
_PROBE = {"httpGet": {"port": ""}}
_CONTAINER = {
    **dict.fromkeys(("name", "image"), ""),
    **dict.fromkeys(("readinessProbe", "livenessProbe", "startupProbe"), _PROBE),
    "env": [{"name": "", "value": "", "valueFrom": {_ANY_KEY: _SINGLE}}],
    "envFrom": [{"configMapRef": _SINGLE, "secretRef": _SINGLE}],
    "ports": [_SINGLE],
    "resources": {"limits": _SINGLE},
}
_POD = {**_METADATA, "spec": {"containers": [_CONTAINER], "initContainers": [_CONTAINER], "volumes": [{"name": ""}]}}
_WORKLOAD = {"spec": {"replicas": 0, "template": _POD}}
_WITH_PODS: dict[str, Object] = {
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"), _WORKLOAD),
    "CronJob": {"spec": {"jobTemplate": _WORKLOAD}},
    "Pod": _POD,
}
_KINDS: dict[str, Object] = {
    **_WITH_PODS,
    **{kind: {"subjects": [_SINGLE], "roleRef": _SINGLE} for kind in ("RoleBinding", "ClusterRoleBinding")},
    **dict.fromkeys(("Secret", "ConfigMap"), dict.fromkeys(("data", "stringData", "binaryData"), _SINGLE)),
    "Service": {"spec": {"selector": _SINGLE, "ports": [_SINGLE]}},
}
_FORMS = {dict: "a mapping", list: "a list", str: "a single value", int: "a whole number"}


def checked_manifests(document: Document) -> list[Object]:
    found = list(manifests_in(document, document.data))
    for item, _, location in found:
        is_custom = "." in str(item.get("apiVersion")).partition("/")[0].removesuffix(".authorization.k8s.io")
        shape = {} if is_custom else _KINDS.get(item["kind"], {})
        if not (is_custom or shape) and item["kind"].lower().rstrip("s. ") == "secret":  # Its values would be copied.
            raise document.error(f"There is no kind {item['kind']}.", "Write Secret.", location)
        _check(item, {**shape, **_METADATA}, document, location)
        if shape and item["kind"] in _WITH_PODS and not _has_images(item):
            cause = f"{title(item)} has no containers, or one that names no image."
            raise document.error(cause, "If it is a patch, give --from its Kustomize folder.", location)
    return [item for item, _, _ in found]


def _has_images(item: Object) -> bool:
    return all(isinstance(dig(it, "image"), str) for it in dig(pod_spec(item), "containers") or [None])


def _check(value: Any, shape: Any, document: Document, location: Location) -> None:
    """`shape` is an example of the value. The message never has the value, which may be a Secret's."""
    is_single = isinstance(shape, str) and not isinstance(value, dict | list)
    if not (value is None or is_single or isinstance(value, type(shape))):
        cause = f"{'.'.join(map(str, location))} is not {_FORMS[type(shape)]}."
        raise document.error(cause, "Mend it so that `kubectl apply` takes it. Render a template first.", location)
    if isinstance(value, list):
        for index, item in enumerate(value):
            _check(item, shape[0], document, (*location, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if (inner := shape.get(key, shape.get(_ANY_KEY))) is not None:
                _check(item, inner, document, (*location, key))
