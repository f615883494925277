"""A trial's model traffic as JSON Lines."""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from pydantic import Field

from holdfire.core.model import Model
from holdfire.gateway.models.routes import Ask

_LISTS = ("messages", "input", "contents")


class RecordedExchange(Model):
    """One model call as a recording stores it, for replaying."""

    schema_version: Literal[1] = 1
    kind: str
    """The model, the route, and whether the reply was streamed."""
    request: dict[str, str]
    """The digest of each field and message of the request, by its place."""
    parts: dict[str, Any] = Field(default_factory=dict)
    """What the digests stand for. Each is written once, because every request repeats the conversation."""
    status: int
    headers: dict[str, str]
    reply: str
    encoding: Literal["text", "base64"] = "text"

    @property
    def content(self) -> bytes:
        return b64decode(self.reply) if self.encoding == "base64" else self.reply.encode()


def parts_of(body: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """The place, digest and value of each field and message."""
    for key, value in body.items():
        listed = key in _LISTS and isinstance(value, list)
        for place, part in ((f"{key}[{at}]", item) for at, item in enumerate(value)) if listed else [(key, value)]:
            yield place, hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:16], part


def recording_of(exchanges: Iterable[tuple[Ask, int, dict[str, str], bytes]]) -> bytes:
    lines, written = [], set[str]()
    for ask, status, headers, content in exchanges:
        parts = list(parts_of(ask.body))
        try:
            reply = {"reply": content.decode()}
        except UnicodeDecodeError:
            reply = {"reply": b64encode(content).decode(), "encoding": "base64"}
        request = {place: digest for place, digest, _ in parts}
        new = {digest: part for _, digest, part in parts if digest not in written}
        written.update(new)
        line = {"schema_version": 1, "kind": ask.kind, "request": request, "parts": new, "status": status}
        lines.append(json.dumps({**line, "headers": headers, **reply}).encode() + b"\n")
    return b"".join(lines)


def read_recording(content: bytes) -> list[RecordedExchange]:
    return [RecordedExchange.model_validate(json.loads(line)) for line in content.splitlines()]
