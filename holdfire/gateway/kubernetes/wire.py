"""What goes over the wire between the gateway and the API server."""

import asyncio
import socket
import ssl
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from functools import cached_property
from urllib.parse import quote, urlencode

import aiohttp
from aiohttp import web
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from holdfire.core.endpoint import Access
from holdfire.core.errors import InfrastructureError
from holdfire.gateway.kubernetes.narrowing import Pairs

# No credential, and nothing that would compress a reply and so hide its markers.
_FORWARDED = ("accept", "content-type", "user-agent", "impersonate-", "x-stream-", "sec-websocket-")
_NEVER_FORWARDED = ("accept-encoding", "sec-websocket-extensions")
_RETURNED = ("Content-Type", "Warning", "Retry-After", "Location")
_CONNECT_SECONDS = 30


class ApiConnector(aiohttp.BaseConnector):
    """aiohttp's own speak no TLS over a Unix socket."""

    def __init__(self, endpoint: Access, tls: ssl.SSLContext) -> None:
        super().__init__(limit=0)
        self._endpoint = endpoint
        self._tls = tls

    async def _create_connection(self, *_: object) -> ResponseHandler:
        loop, name = asyncio.get_running_loop(), self._endpoint.server_name
        with connecting():
            plain = await dial(self._endpoint)
            return (await loop.create_connection(self._factory, sock=plain, ssl=self._tls, server_hostname=name))[1]


class ApiClient:
    """It sets no time limit, since a watch has none, and asks for no compression."""

    def __init__(self, endpoint: Access, tls: ssl.SSLContext) -> None:
        self._endpoint = endpoint
        self._tls = tls

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=ApiConnector(self._endpoint, self._tls),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept-Encoding", "Content-Type"),
        )

    def request(
        self, method: str, target: str, headers: Pairs, body: bytes | None = None
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        url = URL(f"http://{self._endpoint.host}{self._endpoint.root}{target}", encoded=True)
        return self._session.request(method, url, headers=headers, data=body or None, allow_redirects=False)

    async def close(self) -> None:
        await self._session.close()


@contextmanager
def connecting() -> Iterator[None]:
    """Nothing of the agent's has been sent yet, so a failure here is an outage. A later one may be its own doing."""
    try:
        yield
    except OSError as error:
        raise InfrastructureError(f"the gateway could not reach the cluster's API: {error}") from error


async def dial(endpoint: Access) -> socket.socket:
    return await asyncio.to_thread(endpoint.dial, _CONNECT_SECONDS)


async def credentials(endpoint: Access) -> Pairs:
    return [*(await asyncio.to_thread(endpoint.headers) if endpoint.expires else endpoint.headers()).items()]


def request_target(path: str, query: Pairs) -> str:
    """Encoded afresh, so that the server reads exactly what was classified."""
    return quote(path, safe="/:") + (f"?{urlencode(query)}" if query else "")


def forwarded_headers(request: web.BaseRequest) -> Pairs:
    headers = [(name.lower(), value) for name, value in request.headers.items()]
    return [
        (name, _without_binary_forms(value) if name == "accept" else value)
        for name, value in headers
        if name.startswith(_FORWARDED) and name not in _NEVER_FORWARDED
    ]


def _without_binary_forms(accept: str) -> str:
    """Every client also takes JSON, which can be read for the record."""
    forms = [form for form in accept.split(",") if "vnd.kubernetes.protobuf" not in form and "cbor" not in form]
    return ",".join(forms).strip() or "application/json"


def returned_headers(reply: aiohttp.ClientResponse) -> Pairs:
    return [(name, value) for name in _RETURNED for value in reply.headers.getall(name, ())]
