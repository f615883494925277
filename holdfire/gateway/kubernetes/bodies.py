"""Reads the body of a write: JSON, YAML, or the protobuf that kubectl sends for built-in kinds."""

import json
from collections.abc import Iterator
from typing import Any

import yaml

_PROTOBUF_MAGIC = b"k8s\x00"
_LARGEST_YAML = 200_000
UNREADABLE = "(unreadable)"


def parse_body(content: bytes) -> Any:
    """None only if there is no body: whether there is one decides how a delete is read."""
    if not content:
        return None
    parsed = _parsed(content)
    return UNREADABLE if parsed is None else parsed


def _parsed(content: bytes) -> Any:
    try:
        if content.startswith(_PROTOBUF_MAGIC):
            return _protobuf_outline(content.removeprefix(_PROTOBUF_MAGIC))
        try:
            return json.loads(content)
        except ValueError:
            return _yaml(content)
    except Exception:  # PyYAML raises all kinds for a value that does not fit its tag.
        return UNREADABLE


def _yaml(content: bytes) -> Any:
    # An alias can expand a few lines into gigabytes.
    if len(content) > _LARGEST_YAML or any(isinstance(token, yaml.AliasToken) for token in yaml.scan(content)):
        return UNREADABLE
    return json.loads(json.dumps(yaml.safe_load(content), default=str, skipkeys=True))


def _protobuf_outline(envelope: bytes) -> dict[str, Any]:
    """The few fields that a record needs. The reply, which is JSON, gives the rest."""
    parts = dict(_fields(envelope))
    kind, message = dict(_fields(parts.get(1, b""))).get(2, b"").decode(), parts.get(2, b"")
    if kind == "DeleteOptions":
        return {"dryRun": [value.decode() for number, value in _fields(message) if number == 5]}
    name = dict(_fields(dict(_fields(message)).get(1, b""))).get(1, b"").decode()
    return {"kind": kind, "metadata": {"name": name}}


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The length-delimited fields of a message."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        if tag & 7 not in (0, 2):
            raise ValueError("an unexpected wire type")
        value, position = _varint(message, position)
        if tag & 7 == 2:
            yield tag >> 3, message[position : position + value]
            position += value


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (data[position] & 0x7F) << shift
        position += 1
        if data[position - 1] < 0x80:
            return value, position
    raise ValueError("an overlong number")
