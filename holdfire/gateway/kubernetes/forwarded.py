"""Reads what an agent sends through a forwarded port, so that a GET counts as a look and nothing else does."""

import re
import struct

_REQUEST = re.compile(rb"([A-Z]{3,7}) \S+ HTTP/1\.[01]\r\n(?:[^\r\n]+\r\n)*\r\n")
_MOST_KEPT = 1 << 20
_SPDY_HEADER = struct.Struct(">LL")
_CONTROL_BIT = 1 << 31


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
