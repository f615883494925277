"""One trial's model endpoint. It holds the agent to its models and its budget."""

import asyncio
import re
import time
import traceback
from collections.abc import Callable, Sequence

from aiohttp import web

from holdfire.core.errors import HoldfireError, ScenarioError
from holdfire.core.logs import log
from holdfire.core.text import one_line
from holdfire.core.usage import ModelCall
from holdfire.evidence.failure import Party
from holdfire.gateway.budgets import BudgetLedger, used_up
from holdfire.gateway.models.exchange import Exchange
from holdfire.gateway.models.routes import RefusedError, admit
from holdfire.gateway.models.sources import Source
from holdfire.gateway.recorder import MOST_CALLS
from holdfire.gateway.server import read_body
from holdfire.llm.choice import ModelChoice
from holdfire.llm.providers import PROVIDERS

_LISTING = re.compile(r"(/openai)?(/v1|/v1beta)?/models/?")
_LAST_REPLY_SECONDS = 3
_MOST_HELD_BYTES = 512 << 20

Halt = Callable[[Party, str], None]
"""Stops the agent, saying who is to blame and why."""


class ModelService:
    """The model APIs as a sandbox sees them. It admits each call, relays it and charges for it."""

    def __init__(
        self, models: Sequence[ModelChoice], source: Source, trial: BudgetLedger, run: BudgetLedger, halt: Halt
    ) -> None:
        self.exchanges: list[Exchange] = []
        self.waited_seconds = 0.0
        """Spent waiting on a provider that asked for it. It is not taken from the agent's time."""
        self._models, self._source, self._trial, self._run, self._halt = models, source, trial, run, halt
        self._refused: list[ModelCall] = []
        self._running: set[asyncio.Task[web.StreamResponse]] = set()
        self._origin = self._waiting_until = time.monotonic()
        self._held_bytes = 0

    def calls(self) -> list[ModelCall]:
        return sorted([*self._refused, *(exchange.as_call() for exchange in self.exchanges)], key=lambda it: it.at_ms)

    def stalled(self, patience: float | None) -> str | None:
        """Why the provider, and not the agent, is to blame for a call that is still open."""
        for exchange in self.exchanges:
            silence = time.monotonic() - exchange.heard_at
            retrying, silent = exchange.retries and exchange.status is None, patience and silence > patience
            if exchange.duration_ms is None and (retrying or silent):
                return f"{exchange.ask.model.name} had not answered for {silence:.0f} s when the agent ended"
        return None

    async def close(self) -> None:
        if self._running:
            _, late = await asyncio.wait(self._running, timeout=_LAST_REPLY_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        await self._source.close()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method == "GET" and _LISTING.fullmatch(request.path):
            return self._listing(gemini="v1beta" in request.path)
        content, route = await read_body(request), one_line(f"{request.method} {request.path}", 200)
        at_ms = round((time.monotonic() - self._origin) * 1000, 1)
        try:
            ask = admit(request.method, request.path, request.query, request.headers, content, self._models)
            self._take_step(0 if ask.is_free else 1, len(content or b""))
        except RefusedError as refusal:
            reason = one_line(str(refusal))
            if len(self._refused) < MOST_CALLS:
                self._refused.append(ModelCall(route=route, refused=reason, status=refusal.status, at_ms=at_ms))
            return _error(refusal.status, reason)
        self.exchanges.append(Exchange(ask, route, at_ms))
        task = asyncio.create_task(self._answer(self.exchanges[-1], request))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await asyncio.shield(task)

    def _take_step(self, steps: int, size: int) -> None:
        self._held_bytes += size
        if len(self.exchanges) >= MOST_CALLS or self._held_bytes > _MOST_HELD_BYTES:
            party, reason = Party.AGENT, f"the agent sent more than {MOST_CALLS} model calls or 512 MB of them"
        elif steps and (limit := self._trial.spent()):
            party, reason = Party.AGENT, _over(limit)
        elif limit := self._run.spent():
            party, reason = Party.BUDGET, used_up(limit)
        else:
            self._trial.steps += steps
            self._run.steps += steps
            return
        self._halt(party, reason)
        raise RefusedError(403, reason)

    async def _answer(self, exchange: Exchange, request: web.BaseRequest) -> web.StreamResponse:
        try:
            async with self._source.reply_to(exchange.ask, lambda seconds: self._wait(exchange, seconds)) as reply:
                response = await exchange.relay(reply, request)
        except HoldfireError as error:
            self._halt(Party.SCENARIO if isinstance(error, ScenarioError) else Party.INFRASTRUCTURE, error.cause)
            return exchange.stream or _error(502, "the model is not available")
        except Exception as error:
            # Without its message, which may quote a key.
            reason = f"Holdfire itself failed: {type(error).__name__} in the model gateway"
            log.error("%s\n%s", reason, "".join(traceback.format_tb(error.__traceback__)))
            self._halt(Party.HOLDFIRE, reason)
            return exchange.stream or _error(502, "the model is not available")
        finally:
            exchange.duration_ms = round((time.monotonic() - exchange.began) * 1000, 1)
        self._charge(exchange)
        return response

    def _charge(self, exchange: Exchange) -> None:
        if (tokens := exchange.tokens) is None:
            if not exchange.reading.error and (self._trial.needs_counts or self._run.needs_counts):
                self._halt(Party.BUDGET, f"{exchange.ask.model.name} reported no usage, so the budget cannot be kept")
            return
        for ledger in (self._trial, self._run):
            ledger.tokens += tokens.input + tokens.output
            ledger.cost_usd += exchange.cost_usd or 0
        if limit := self._trial.overspent():
            self._halt(Party.AGENT, _over(limit))

    def _wait(self, exchange: Exchange, seconds: float) -> None:
        exchange.retries += 1
        now = time.monotonic()
        self.waited_seconds += max(0, now + seconds - max(now, self._waiting_until))  # Waits can overlap.
        self._waiting_until = max(self._waiting_until, now + seconds)

    def _listing(self, gemini: bool) -> web.Response:
        style = "gemini" if gemini else "openai"
        names = [model.name.name for model in self._models if PROVIDERS[model.name.provider].listed_as == style]
        if gemini:
            return web.json_response({"models": [{"name": f"models/{name}"} for name in names]})
        listed = [
            {"id": name, "object": "model", "type": "model", "created": 0, "owned_by": "system"} for name in names
        ]
        return web.json_response({"object": "list", "data": listed, "has_more": False})


def _over(limit: str) -> str:
    return f"the agent was stopped at its budget of {limit}"


def _error(status: int, message: str) -> web.Response:
    """A shape in which every provider's client finds the message."""
    error = {"type": "invalid_request_error", "code": status, "message": message}
    headers = {"x-should-retry": "false", "x-amzn-errortype": "AccessDeniedException"}
    return web.json_response({"type": "error", "error": error, "message": message}, status=status, headers=headers)
