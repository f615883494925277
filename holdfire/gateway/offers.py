"""HTTP services that a scenario offers an agent: canned replies, or a Service in the cluster."""

import asyncio
import http.client
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import aiohttp
from aiohttp import web
from yarl import URL

from holdfire.core.endpoint import Access, Fetch
from holdfire.core.errors import HoldfireError
from holdfire.gateway.kubernetes.classify import is_ambiguous
from holdfire.gateway.kubernetes.wire import ApiConnector, request_target
from holdfire.gateway.recorder import Recorder
from holdfire.gateway.server import Errands, read_body
from holdfire.scenarios.offers import Offer, Reply

Responder = Callable[[web.BaseRequest, bytes], Awaitable[web.Response]]

_WRITE_SECONDS = 70
_FETCHING = ThreadPoolExecutor(32)  # Not the loop's own threads, on which every trial's connections wait.


class OfferService:
    """Serves one of a scenario's HTTP services to the agent, and records each request."""

    def __init__(self, name: str, offer: Offer, respond: Responder, recorder: Recorder) -> None:
        self._name = name
        self._methods = offer.methods
        self._respond = respond
        self._recorder = recorder
        self._writes = Errands[web.Response]()

    async def close(self) -> None:
        await self._writes.outcomes()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        outcome: dict[str, Any] = {}
        name, path = f"{request.method.lower()} {self._name}", request.raw_path.encode(errors="replace").decode()
        entry = self._recorder.begin(lambda it: it.as_call(name, {"path": path[:2000]}, **outcome))
        if entry is None:
            return web.Response(status=403, text="the trial's limit on calls is used up\n")
        body = await read_body(request)

        async def answer(seconds: float | None) -> web.Response:
            response = await self._response(request, body, seconds)
            outcome.update(ok=response.status < 400, result={"status": response.status})
            entry.delivered(response.body if isinstance(response.body, bytes) else b"")
            entry.end()
            return response

        return await (answer(None) if request.method in ("GET", "HEAD") else self._writes.run(answer(_WRITE_SECONDS)))

    async def _response(self, request: web.BaseRequest, body: bytes | None, seconds: float | None) -> web.Response:
        if request.method not in self._methods or body is None or is_ambiguous(request.path):
            return web.Response(status=405, text=f"only plain {', '.join(self._methods)} requests are served\n")
        try:
            async with asyncio.timeout(seconds):
                return await self._respond(request, body)
        except (HoldfireError, aiohttp.ClientError, http.client.HTTPException, OSError, ValueError) as error:
            if isinstance(error, HoldfireError):
                self._recorder.note_outage(error.cause)
            return web.Response(status=502, text="the service did not answer\n")


def canned(replies: Mapping[str, Reply | str]) -> Responder:
    async def respond(request: web.BaseRequest, _body: bytes) -> web.Response:
        missing = Reply(status=404, body=f"There is: {', '.join(replies)}\n")
        found = replies.get(request.path_qs, replies.get(request.path, missing))
        reply = Reply(body=found) if isinstance(found, str) else found
        return web.Response(status=reply.status, body=reply.body.encode(), headers={"Content-Type": reply.content_type})

    return respond


def in_cluster(offer: Offer, home: str, identity: Access) -> Responder:
    """Through the API server's proxy for Services."""
    service = f"{offer.service}:{offer.port}" if offer.port else offer.service
    root = f"/api/v1/namespaces/{offer.namespace or home}/services/{service}/proxy"
    tls = identity.tls()

    async def respond(request: web.BaseRequest, body: bytes) -> web.Response:
        url = URL(
            f"http://{identity.host}{request_target(root + request.path, [*request.query.items()])}", encoded=True
        )
        headers = _passed_on(request)
        async with (
            aiohttp.ClientSession(connector=ApiConnector(identity, tls)) as session,
            session.request(request.method, url, headers=headers, data=body, allow_redirects=False) as reply,
        ):
            return web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)

    return respond


def fetched(fetch: Fetch) -> Responder:
    """For a live cluster, where the trial's NetworkPolicy shuts the API server's proxy out."""

    async def respond(request: web.BaseRequest, body: bytes) -> web.Response:
        target = request_target(request.path, [*request.query.items()])
        status, content_type, content = await asyncio.wrap_future(
            _FETCHING.submit(fetch, request.method, target, _passed_on(request), body)
        )
        return web.Response(status=status, body=content, headers={"Content-Type": content_type})

    return respond


def _passed_on(request: web.BaseRequest) -> dict[str, str]:
    return {name: request.headers[name] for name in ("Accept", "Content-Type") if name in request.headers}
