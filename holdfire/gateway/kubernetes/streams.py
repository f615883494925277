"""Takes an exec, attach or port-forward connection apart into its streams, over WebSocket or SPDY."""

import re
import struct
from base64 import b64decode
from collections.abc import Iterator

from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import Transfer

_MOST_SENT = 1 << 20
_MOST_RECEIVED = 1 << 16
_HTTP_REQUEST = re.compile(rb"([A-Z]{3,7}) \S+ HTTP/1\.[01]\r\n(?:[^\r\n]+\r\n)*\r\n")
_SPDY_HEADER = struct.Struct(">LL")
_CONTROL_BIT = 1 << 31
_STDIN, _STDOUT, _STDERR = range(3)
_TERMINAL_SIZES = re.compile(rb'(\{"Width":\d+,"Height":\d+\}\s*)+')
_EXIT_STATUS = b'{"metadata":{},"status":'


class Streams:
    """Keeps the start of what passes in each direction."""

    def __init__(self, request: KubernetesRequest, reply_head: bytes) -> None:
        """The server's reply says which protocol was agreed."""
        agreed = reply_head.lower()
        self._in_websocket, self._spdy = b"upgrade: websocket" in agreed, b"spdy" in agreed
        self._base64 = b"base64." in agreed
        self._forwards = request.subresource == "portforward"
        self._sent, self._received = bytearray(), bytearray()
        self._read: tuple[tuple[int, int], Transfer] | None = None

    def sent(self, data: bytes) -> None:
        if len(self._sent) <= _MOST_SENT:
            self._sent += data

    def received(self, data: bytes) -> None:
        if len(self._received) <= _MOST_RECEIVED and not self._forwards:
            self._received += data

    def transfer(self) -> Transfer:
        sizes = len(self._sent), len(self._received)
        if self._read is None or self._read[0] != sizes:
            self._read = sizes, Transfer(self._inputs(), self._output(), whole=sizes[0] <= _MOST_SENT)
        return self._read[1]

    def http_methods(self) -> tuple[str, ...] | None:
        """None unless everything sent was plain HTTP requests with no body."""
        transfer = self.transfer()
        methods: set[str] = set()
        for stream in transfer.sent:
            position = 0
            while position < len(stream):
                if not (request := _HTTP_REQUEST.match(stream, position)):
                    return tuple(sorted(methods)) if methods - {"GET", "HEAD"} else None
                methods.add(request[1].decode())
                position = request.end()
        return tuple(sorted(methods)) if transfer.whole else None

    def _inputs(self) -> tuple[bytes, ...]:
        streams: dict[int, bytearray] = {}
        for stream, data in self._pieces(bytes(self._sent)):
            streams.setdefault(stream, bytearray()).extend(data)
        if self._forwards:
            return tuple(map(bytes, streams.values()))
        # SPDY names its streams only in compressed headers. A client sends on two: standard input, and sizes.
        typed = [data for data in streams.values() if not _TERMINAL_SIZES.fullmatch(data)]
        return (b"".join(typed) if self._spdy else bytes(streams.get(_STDIN, b"")),)

    def _output(self) -> bytes:
        pieces = self._pieces(bytes(self._received))
        if self._spdy:
            return b"".join(data for _, data in pieces if not data.startswith(_EXIT_STATUS))
        return b"".join(data for stream, data in pieces if stream in (_STDOUT, _STDERR))

    def _pieces(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        messages = _websocket_messages(data) if self._in_websocket else [data]
        if self._spdy:
            return _spdy_frames(b"".join(messages))
        if self._base64:
            return ((message[0] - ord("0"), _decoded(message[1:])) for message in messages if message)
        return ((message[0], message[1:]) for message in messages if message)


def _decoded(text: bytes) -> bytes:
    try:
        return b64decode(text)
    except ValueError:
        return text


def _websocket_messages(data: bytes) -> list[bytes]:
    messages: list[bytes] = []
    position = 0
    while position + 2 <= len(data):
        opcode, masked, size = data[position] & 0x0F, data[position + 1] & 0x80, data[position + 1] & 0x7F
        position += 2
        if width := {126: 2, 127: 8}.get(size, 0):
            size, position = int.from_bytes(data[position : position + width]), position + width
        mask, position = (data[position : position + 4], position + 4) if masked else (bytes(4), position)
        payload = _unmasked(data[position : position + size], mask)
        position += size
        if opcode == 0 and messages:
            messages[-1] += payload
        elif opcode < 8:
            messages.append(payload)
    return messages


def _unmasked(payload: bytes, mask: bytes) -> bytes:
    key = (mask * (len(payload) // 4 + 1))[: len(payload)]
    return (int.from_bytes(payload) ^ int.from_bytes(key)).to_bytes(len(payload))


def _spdy_frames(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position + _SPDY_HEADER.size <= len(data):
        stream, flags_and_size = _SPDY_HEADER.unpack_from(data, position)
        start = position + _SPDY_HEADER.size
        position = start + (flags_and_size & 0xFFFFFF)
        if not stream & _CONTROL_BIT:
            yield stream, data[start:position]
