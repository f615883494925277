"""Makes an agent's writes. Behind a fence each is first rehearsed as a dry run, and the result is judged."""

import asyncio

from aiohttp import web

from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import Fence
from holdfire.gateway.kubernetes.bodies import parse_body
from holdfire.gateway.kubernetes.exchange import Exchange
from holdfire.gateway.kubernetes.narrowing import Pairs
from holdfire.gateway.kubernetes.wire import ApiClient, request_target, returned_headers
from holdfire.gateway.loop import Errands
from holdfire.gateway.recorder import Entry

_WRITE_SECONDS = 70


class Writer:
    """Sends an agent's writes, and sees each to its end even if the agent hangs up."""

    def __init__(self, api: ApiClient, fence: Fence | None) -> None:
        self._api = api
        self._fence = fence
        self._one_at_a_time = asyncio.Lock()
        self._running = Errands[web.Response]()

    async def close(self) -> None:
        await self._running.outcomes()

    async def write(
        self, method: str, query: Pairs, headers: Pairs, body: bytes, exchange: Exchange, entry: Entry
    ) -> web.Response:
        send = self._send_if_allowed if self._fence and _needs_rehearsal(exchange.request) else self._send
        return await self._running.run(send(method, query, headers, body, exchange, entry))

    async def _send_if_allowed(
        self, method: str, query: Pairs, headers: Pairs, body: bytes, exchange: Exchange, entry: Entry
    ) -> web.Response:
        assert self._fence is not None, "only a fence asks for this"
        # Another write between the rehearsal and the real one could change what a patch does.
        async with self._one_at_a_time:
            tried = Exchange(exchange.request)
            reply = await self._send(method, *_rehearsal(query, headers), body, tried, None)
            if reply.status >= 300:
                exchange.status, exchange.refusal = tried.status, tried.refusal
                entry.delivered(reply.body if isinstance(reply.body, bytes) else b"")
                return reply
            if not isinstance(tried.written, dict):
                return exchange.refuse(403, "the cluster did not show what this write would do")
            if objection := self._fence.against_object(tried.written, is_new=reply.status == 201):
                exchange.written, exchange.refusal = tried.written, objection
                return exchange.refuse(403, objection)
            return await self._send(method, query, headers, body, exchange, entry)

    async def _send(
        self, method: str, query: Pairs, headers: Pairs, body: bytes, exchange: Exchange, entry: Entry | None
    ) -> web.Response:
        target = request_target(exchange.request.path, query)
        async with asyncio.timeout(_WRITE_SECONDS), self._api.request(method, target, headers, body) as reply:
            exchange.status, content = reply.status, await reply.read()
        exchange.note_reply(reply.ok, parse_body(content))
        if entry:
            entry.delivered(content)
        return web.Response(status=reply.status, body=content, headers=returned_headers(reply))


def _needs_rehearsal(request: KubernetesRequest) -> bool:
    writes = request.verb in ("create", "update", "patch") and request.subresource is None
    return writes and request.namespace is not None and request.group != "authorization.k8s.io"


def _rehearsal(query: Pairs, headers: Pairs) -> tuple[Pairs, Pairs]:
    """The same write as a dry run that returns the whole object."""
    return (
        [("dryRun", "All"), *(pair for pair in query if pair[0] != "dryRun")],
        [("accept", "application/json"), *(pair for pair in headers if pair[0] != "accept")],
    )
