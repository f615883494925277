"""Seals: one line of JSON that holds a document and the SHA-256 of the document's stored bytes."""

import hashlib
import re
from typing import NamedTuple

_HEAD = re.compile(rb'\{"sha256":"([0-9a-f]{64})","[a-z]+":')


class Sealed(NamedTuple):
    """A document's bytes with their SHA-256."""

    sha256: str
    body: bytes

    @classmethod
    def of(cls, body: bytes) -> "Sealed":
        return cls(hashlib.sha256(body).hexdigest(), body)

    def line(self, kind: str) -> bytes:
        return b'{"sha256":"%b","%b":%b}\n' % (self.sha256.encode(), kind.encode(), self.body)


def unseal(line: bytes) -> Sealed | None:
    """None unless the seal matches. Nothing is parsed, so any later version can check it."""
    line = line.rstrip(b"\r\n")
    if (head := _HEAD.match(line)) is None or not line.endswith(b"}"):
        return None
    sealed = Sealed.of(line[head.end() : -1])
    return sealed if sealed.sha256 == head[1].decode() else None
