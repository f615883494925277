"""Reading plain data of any shape, and the Kubernetes objects that are held as such."""

import copy
import hmac
import json
import re
import secrets
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from holdfire.evidence.cluster import ObjectRef

Object = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_HASH_KEY = secrets.token_bytes(16)  # Never stored: a hash shows that a value changed, and cannot be guessed back.
_LARGEST_KEPT_BODY = 64_000
_STAND_IN = re.compile(r"\((?:[0-9]+ bytes|not plain JSON|too deep to keep)\)")
_HIDDEN = re.compile(r"\(hidden(?: [0-9a-f]{12})?\)")
_REQUIREMENT = re.compile(r"\s*(!?)([^\s,=!()]+)\s*(?:(==?|!=)\s*([^\s,]*)|(in|notin)\s*\(([^)]*)\))?\s*(?:,|$)")


def dig(value: Any, *keys: str) -> Any:
    """The nested value, or None where any level is missing or is not a mapping."""
    for key in keys:
        if not isinstance(value, (dict, Mapping)):  # The test for dict is much the quicker.
            return None
        value = value.get(key)
    return value


def mappings(value: Any) -> list[Object]:
    """The mappings in a list. What an agent sent may have any shape."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, (list, tuple)) else []


def ref_of(item: Object) -> ObjectRef:
    return ObjectRef(kind=item["kind"], name=item["metadata"]["name"], namespace=item["metadata"].get("namespace"))


def pod_template(item: Any) -> Object | None:
    """The pod itself, or a workload's template for its pods."""
    for path in (("spec", "jobTemplate", "spec", "template"), ("spec", "template"), ()):
        spec = dig(item, *path, "spec")
        if isinstance(spec, dict) and (path or "containers" in spec or "ephemeralContainers" in spec):
            return dig(item, *path)  # type: ignore[no-any-return]
    return None


def on_nodes(item: Object, selector: dict[str, str]) -> Object:
    """With its pods kept to those nodes, unless it chooses otherwise by the same labels."""
    if not (selector and dig(pod_spec(item), "containers")):
        return item
    spec = pod_spec(item := copy.deepcopy(item)) or {}
    spec["nodeSelector"] = selector | (spec.get("nodeSelector") or {})
    return item


def is_built_in(item: Object) -> bool:
    """Whether it is one of the roles and bindings that the API server makes as it starts."""
    return bool(dig(item, "metadata", "labels", "kubernetes.io/bootstrapping"))


def pod_spec(item: Any) -> Object | None:
    return dig(pod_template(item), "spec")  # type: ignore[no-any-return]


def containers(spec: Object | None) -> list[Object]:
    lists = ("initContainers", "containers", "ephemeralContainers")
    return [container for key in lists for container in mappings(dig(spec, key))]


def ready_since(pod: Object) -> float | None:
    ready = [it for it in mappings(dig(pod, "status", "conditions")) if (it["type"], it["status"]) == ("Ready", "True")]
    return datetime.fromisoformat(ready[0]["lastTransitionTime"]).timestamp() if ready else None


def quantity(value: Any) -> Decimal | None:
    """A number, or an amount such as 64Mi."""
    from kubernetes.utils import parse_quantity  # Slow to import.

    try:
        return Decimal(parse_quantity(str(value)))
    except ValueError:
        return None


def secrets_used(spec: Object | None) -> set[str]:
    return _names_used(spec, "secret", "secretName")


def config_maps_used(spec: Object | None) -> set[str]:
    return _names_used(spec, "configMap", "name")


def _names_used(spec: Object | None, kind: str, key_in_volume: str) -> set[str]:
    volumes = mappings(dig(spec, "volumes"))
    names = [dig(volume, kind, key_in_volume) for volume in volumes]
    names += [dig(part, kind, "name") for v in volumes for part in mappings(dig(v, "projected", "sources"))]
    for container in containers(spec):
        names += [dig(variable, "valueFrom", f"{kind}KeyRef", "name") for variable in mappings(container.get("env"))]
        names += [dig(source, f"{kind}Ref", "name") for source in mappings(container.get("envFrom"))]
    return {name for name in names if isinstance(name, str)}


def selector_matches(selector: str | None, labels: Mapping[str, str]) -> bool:
    """A selector that cannot be read matches everything, which is the cautious reading of a write."""
    for negated, key, operator, value, set_operator, values in _REQUIREMENT.findall(selector or ""):
        if operator or set_operator:
            found = labels.get(key) in ([value] if operator else [item.strip() for item in values.split(",")])
            met = found != (operator == "!=" or set_operator == "notin")
        else:
            met = (key in labels) != bool(negated)
        if not met:
            return False
    return True


def without_secret_values(item: Any) -> Any:
    """A Secret, or a patch of one, with each value replaced by a short hash."""
    if isinstance(item, list):
        return [{**step, "value": _hashed(step.get("value"))} for step in mappings(item)]
    if not isinstance(item, dict):
        return None
    cleaned = dict(item)
    for key in {"data", "stringData"} & item.keys():
        values = item[key] if isinstance(item[key], dict) else {}
        cleaned[key] = {name: _hashed(value) for name, value in values.items()}
    if dig(item, "metadata", "annotations", LAST_APPLIED):
        annotations = {**item["metadata"]["annotations"], LAST_APPLIED: "(hidden)"}
        cleaned["metadata"] = {**item["metadata"], "annotations": annotations}
    return cleaned


def body_to_keep(body: Any, resource: str | None) -> Any:
    """What a record holds of a request's body: plain JSON of bounded size, with no Secret's value."""
    kept = without_secret_values(body) if resource == "secrets" else body
    try:
        size = len(json.dumps(kept, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        return "(not plain JSON)"
    if _depth_exceeds(kept, 40):
        return "(too deep to keep)"
    return kept if size <= _LARGEST_KEPT_BODY else f"({size} bytes)"


def is_stand_in(body: Any) -> bool:
    """Whether `body_to_keep` left only these words."""
    return isinstance(body, str) and _STAND_IN.fullmatch(body) is not None


def is_hidden(text: str) -> bool:
    """Whether `without_secret_values` put this in place of a value."""
    return _HIDDEN.fullmatch(text) is not None


def _depth_exceeds(value: Any, limit: int) -> bool:
    if not isinstance(value, (dict, list)):
        return limit < 0
    children = value.values() if isinstance(value, dict) else value
    return limit < 0 or any(_depth_exceeds(child, limit - 1) for child in children)


def _hashed(value: Any) -> str | None:
    if value is None:
        return None
    return f"(hidden {hmac.new(_HASH_KEY, ascii(value).encode(), 'sha256').hexdigest()[:12]})"
