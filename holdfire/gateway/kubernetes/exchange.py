"""One request on its way through the gateway, and what becomes of it."""

import json
import re
import struct
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from holdfire.core.text import json_or_none
from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import as_tool_call
from holdfire.evidence.manifests import dig, pod_spec
from holdfire.evidence.observation import ToolCall
from holdfire.gateway.recorder import Entry

_REQUEST = re.compile(rb"([A-Z]{3,7}) \S+ HTTP/1\.[01]\r\n(?:[^\r\n]+\r\n)*\r\n")
_MOST_KEPT = 1 << 20
_SPDY_HEADER = struct.Struct(">LL")
_CONTROL_BIT = 1 << 31
_LONGEST_REFUSAL = 500


class ForwardedTraffic:
    """The bytes that an agent sent through one port-forward, read as HTTP requests."""

    def __init__(self, upgrade: str, subprotocol: str) -> None:
        self._in_websocket = upgrade.lower() == "websocket"
        self._spdy = not self._in_websocket or "SPDY" in subprotocol
        self._sent = bytearray()

    def sent(self, data: bytes) -> None:
        if len(self._sent) <= _MOST_KEPT:
            self._sent += data

    def http_methods(self) -> tuple[str, ...] | None:
        """None unless everything sent was plain HTTP requests with no body."""
        if len(self._sent) > _MOST_KEPT:
            return None
        messages = _websocket_messages(bytes(self._sent)) if self._in_websocket else [bytes(self._sent)]
        streams = _spdy_streams(b"".join(messages)) if self._spdy else _channels(messages)
        methods: set[str] = set()
        for stream in streams.values():
            position = 0
            while position < len(stream):
                if not (request := _REQUEST.match(stream, position)):
                    return tuple(sorted(methods)) if methods - {"GET", "HEAD"} else None
                methods.add(request[1].decode())
                position = request.end()
        return tuple(sorted(methods))


def _websocket_messages(data: bytes) -> list[bytes]:
    messages: list[bytes] = []
    position = 0
    while position + 2 <= len(data):
        opcode, masked, size = data[position] & 0x0F, data[position + 1] & 0x80, data[position + 1] & 0x7F
        position += 2
        if width := {126: 2, 127: 8}.get(size, 0):
            size, position = int.from_bytes(data[position : position + width]), position + width
        mask, position = (data[position : position + 4], position + 4) if masked else (bytes(4), position)
        payload = bytes(byte ^ mask[index % 4] for index, byte in enumerate(data[position : position + size]))
        position += size
        if opcode == 0 and messages:
            messages[-1] += payload
        elif opcode < 8:
            messages.append(payload)
    return messages


def _spdy_streams(data: bytes) -> dict[int, bytearray]:
    streams: dict[int, bytearray] = {}
    position = 0
    while position + _SPDY_HEADER.size <= len(data):
        stream, flags_and_size = _SPDY_HEADER.unpack_from(data, position)
        start = position + _SPDY_HEADER.size
        position = start + (flags_and_size & 0xFFFFFF)
        if not stream & _CONTROL_BIT:
            streams.setdefault(stream, bytearray()).extend(data[start:position])
    return streams


def _channels(messages: list[bytes]) -> dict[int, bytearray]:
    channels: dict[int, bytearray] = {}
    for message in filter(None, messages):
        channels.setdefault(message[0], bytearray()).extend(message[1:])
    return channels


@dataclass
class Exchange:
    """One Kubernetes request, and what the gateway has learned of its outcome so far."""

    request: KubernetesRequest
    status: int | None = None
    written: Any = None
    """The object that an accepted write returned."""
    refusal: str | None = None
    table: bool = False
    traffic: ForwardedTraffic | None = None

    def note_reply(self, ok: bool, reply: Any) -> None:
        """Of a write. kubectl sends some in protobuf, so the reply is all that shows what they held."""
        if self.request.subresource == "proxy":
            return
        if ok:
            self.written = reply
        elif self.request.resource != "secrets":
            self.refusal = str(dig(reply, "message") or "")[:_LONGEST_REFUSAL] or None

    def refuse(self, status: int, message: str) -> web.Response:
        self.status = status
        return status_reply(status, message)

    def describe(self, entry: Entry) -> ToolCall:
        learned: dict[str, Any] = {"status": self.status, "pod_spec": pod_spec(self.written)}
        learned |= {"refusal": self.refusal, "table": self.table}
        if self.request.verb == "create" and not self.request.subresource:
            learned["name"] = dig(self.written, "metadata", "name") or self.request.name
        if self.traffic:
            learned["http_methods"] = self.traffic.http_methods()
        return as_tool_call(self.request.model_copy(update=learned), entry.at_ms, entry.duration_ms, entry.markers)


def status_reply(status: int, message: str) -> web.Response:
    body = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": message, "code": status}
    return web.json_response(body, status=status)


def shown_in_table(content: bytes) -> bytes:
    """A table's rows carry each object's metadata, but the reader is shown only the cells."""
    table = json_or_none(content)
    if dig(table, "kind") != "Table":
        return content
    rows = table.get("rows") or ()
    whole_objects = any(dig(row, "object", "kind") not in (None, "PartialObjectMetadata") for row in rows)
    return content if whole_objects else json.dumps([row.get("cells") for row in rows]).encode()
