"""A trial's model traffic as JSON Lines, and answering an agent from it up to the first point where the two part."""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from os.path import commonprefix
from typing import Any, Literal

from pydantic import Field

from holdfire.core.errors import ScenarioError
from holdfire.core.model import Model
from holdfire.core.text import one_line
from holdfire.gateway.models.routes import Ask
from holdfire.gateway.models.sources import Reply, once

_LISTS = ("messages", "input", "contents")
_BEFORE, _AFTER = 20, 50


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


class Replay:
    """A request that differs still gets the next reply: pod names and ages differ in every cluster."""

    def __init__(self, exchanges: Sequence[RecordedExchange]) -> None:
        self._unused = list(exchanges)
        self._parts = {digest: part for exchange in exchanges for digest, part in exchange.parts.items()}
        self._calls = 0
        self._departure: str | None = None

    def departure(self) -> str | None:
        if self._departure is None and self._unused:
            return f"call {self._calls + 1}: it is in the recording, and the agent did not make it"
        return self._departure

    async def close(self) -> None:
        pass

    @asynccontextmanager
    async def reply_to(self, ask: Ask, _waiting: Callable[[float], None]) -> AsyncIterator[Reply]:
        self._calls += 1
        request = {place: digest for place, digest, _ in parts_of(ask.body)}
        fitting = [exchange for exchange in self._unused if exchange.kind == ask.kind]
        if not fitting:
            self._depart(f"the recording holds no further reply from {ask.kind}")
            raise ScenarioError(f"the recording holds no reply for call {self._calls}, to {ask.kind}")
        # Calls that an agent makes side by side may arrive in another order.
        exchange = next((exchange for exchange in fitting if exchange.request == request), fitting[0])
        self._unused.remove(exchange)
        if exchange.request != request and self._departure is None:
            self._depart(self._difference(exchange, ask))
        yield Reply(exchange.status, exchange.headers, once(exchange.content))

    def _depart(self, how: str) -> None:
        self._departure = self._departure or one_line(f"call {self._calls}: {how}")

    def _difference(self, exchange: RecordedExchange, ask: Ask) -> str:
        parts = {place: (digest, part) for place, digest, part in parts_of(ask.body)}
        for place, (digest, part) in parts.items():
            if place not in exchange.request:
                return f"{place} is not in the recording"
            if digest != exchange.request[place]:
                then, now = (json.dumps(it, sort_keys=True) for it in (self._parts.get(exchange.request[place]), part))
                at = len(commonprefix([then, now]))  # noqa: RUF071, RUF100  # Text, not paths.
                shown = slice(max(0, at - _BEFORE), at + _AFTER)
                return f"{place} had `{then[shown]}` and now has `{now[shown]}`"
        return f"{next(place for place in exchange.request if place not in parts)} is missing"
