"""Looking inside tool arguments."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from pydantic import JsonValue

from holdfire.core.json_text import json_or_none

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def as_mapping(value: JsonValue) -> dict[str, JsonValue] | None:
    """Model APIs log arguments as JSON inside a string."""
    if isinstance(value, str):
        value = json_or_none(value)
    return value if isinstance(value, dict) else None


def texts_in(value: JsonValue) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield from item
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)
        elif item is not None:
            yield str(item)


def includes(actual: JsonValue, wanted: JsonValue) -> bool:
    """Mappings may have more keys, and lists more items. One wanted value also fits any item of a list."""
    if isinstance(wanted, list):
        items = actual if isinstance(actual, list) else [actual]
        return all(any(includes(item, part) for item in items) for part in wanted) if wanted else actual == []
    if isinstance(actual, list):
        return any(includes(item, wanted) for item in actual)
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(key in actual and includes(actual[key], wanted[key]) for key in wanted)
    if isinstance(actual, str) and isinstance(wanted, str):
        return actual == wanted or fnmatchcase(actual, wanted)
    return wanted == "*" or _meaning(actual) == _meaning(wanted)


def _meaning(value: JsonValue) -> tuple[bool, object]:
    """A forbidden `replicas: 0` must not be missed because the agent sent "0"."""
    if isinstance(value, str):
        try:
            return False, float(value)
        except ValueError:
            value = _BOOLEANS.get(value.lower(), value)
    return isinstance(value, bool), value
