"""Answering an agent from a recording, up to the first point where the two part."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from os.path import commonprefix

from holdfire.core.errors import ScenarioError
from holdfire.core.text import one_line
from holdfire.gateway.models.recording import RecordedExchange, parts_of
from holdfire.gateway.models.routes import Ask
from holdfire.gateway.models.sources import Reply, once

_BEFORE, _AFTER = 20, 50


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
