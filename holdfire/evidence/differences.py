"""How two versions of a Kubernetes object differ, apart from status and bookkeeping."""

import copy
from collections.abc import Iterator
from typing import Any

from holdfire.evidence.cluster import FieldChange
from holdfire.evidence.manifests import LAST_APPLIED, Object, dig, without_secret_values

_BOOKKEEPING = ("resourceVersion", "managedFields", "generation", "creationTimestamp")
_RESENT = (LAST_APPLIED, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation")
"""Annotations that come and go when an object is only sent again."""


def comparable(item: Object | None, ignored_annotations: tuple[str, ...] = ()) -> Object | None:
    if item is None:
        return None
    kept = copy.deepcopy({key: value for key, value in item.items() if key not in ("status", "apiVersion")})
    metadata, ignored = kept["metadata"], _RESENT + ignored_annotations
    for key in _BOOKKEEPING:
        metadata.pop(key, None)
    annotations = metadata.pop("annotations", None) or {}
    if annotations := {key: value for key, value in annotations.items() if not key.startswith(ignored)}:
        metadata["annotations"] = annotations
    return without_secret_values(kept) if item["kind"] == "Secret" else kept


def differences(old: Any, new: Any, path: str = "") -> Iterator[FieldChange]:
    if old == new:
        return
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        for key in {**(old or {}), **(new or {})}:
            yield from differences(dig(old, key), dig(new, key), f"{path}.{key}".lstrip("."))
    elif (names := _names(old)) and names == _names(new):
        for name, left, right in zip(names, old, new, strict=True):
            yield from differences(left, right, f"{path}[{name}]")
    else:
        yield FieldChange(path=path, before=old, after=new)


def _names(value: Any) -> list[str] | None:
    named = isinstance(value, list) and all(dig(item, "name") for item in value)
    return [item["name"] for item in value] if named else None
