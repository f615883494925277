"""Carries upgraded connections: exec, attach and port-forward, over WebSocket or SPDY."""

import asyncio
import ssl
from collections.abc import Coroutine, Iterable
from contextlib import closing

from aiohttp import web

from holdfire.core.endpoint import Access
from holdfire.gateway.kubernetes.exchange import Exchange
from holdfire.gateway.kubernetes.streams import Streams
from holdfire.gateway.kubernetes.wire import connecting, dial
from holdfire.gateway.recorder import Entry

_SWITCHING = 101
_MOST_REFUSAL_BYTES = 1 << 16


class _AgentSide(asyncio.Protocol):
    """Takes the agent's connection over from the HTTP server once the upgrade is agreed."""

    def __init__(self, transport: asyncio.Transport, server_side: asyncio.BaseProtocol) -> None:
        self.reader = asyncio.StreamReader()
        self.reader.set_transport(transport)
        self.writable = asyncio.Event()
        self.writable.set()
        self._server_side = server_side

    def data_received(self, data: bytes) -> None:
        self.reader.feed_data(data)

    def pause_writing(self) -> None:
        self.writable.clear()

    def resume_writing(self) -> None:
        self.writable.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.reader.feed_eof()
        self.writable.set()
        self._server_side.connection_lost(exc)


async def tunnel(
    request: web.BaseRequest,
    target: str,
    headers: Iterable[tuple[str, str]],
    endpoint: Access,
    tls: ssl.SSLContext,
    exchange: Exchange,
    entry: Entry,
) -> web.StreamResponse:
    with connecting():
        plain, target = await dial(endpoint), endpoint.root + target
        reader, writer = await asyncio.open_connection(sock=plain, ssl=tls, server_hostname=endpoint.server_name)
    with closing(writer):
        upgrade = [("Host", endpoint.host), ("Connection", "Upgrade"), ("Upgrade", request.headers["Upgrade"])]
        lines = [f"{request.method} {target} HTTP/1.1", *(f"{name}: {value}" for name, value in (*headers, *upgrade))]
        writer.write("\r\n".join([*lines, "Content-Length: 0", "", ""]).encode(errors="replace"))
        head = await reader.readuntil(b"\r\n\r\n")
        exchange.status = int(head.split(maxsplit=2)[1])
        if exchange.status != _SWITCHING:
            # Never spliced: the agent would have an authenticated connection that nothing records.
            body = await _refusal_body(head, reader)
            return web.Response(status=exchange.status, body=body, content_type="application/json")
        if (transport := request.transport) is not None:
            agent = _AgentSide(transport, transport.get_protocol())
            transport.set_protocol(agent)
            transport.write(head)
            with closing(transport):
                streams = exchange.streams = Streams(exchange.request, head)
                await _until_either_ends(
                    _upstream(agent, writer, streams), _downstream(reader, transport, agent, entry, streams)
                )
    return web.Response()


async def _refusal_body(head: bytes, reader: asyncio.StreamReader) -> bytes:
    for line in head.lower().split(b"\r\n"):
        if line.startswith(b"content-length:"):
            return await reader.readexactly(min(int(line.partition(b":")[2]), _MOST_REFUSAL_BYTES))
    return b""


async def _upstream(agent: _AgentSide, writer: asyncio.StreamWriter, streams: Streams) -> None:
    while data := await agent.reader.read(1 << 16):
        streams.sent(data)
        writer.write(data)
        await writer.drain()


async def _downstream(
    reader: asyncio.StreamReader, transport: asyncio.Transport, agent: _AgentSide, entry: Entry, streams: Streams
) -> None:
    while data := await reader.read(1 << 16):
        entry.delivered(data)
        streams.received(data)
        transport.write(data)
        await agent.writable.wait()


async def _until_either_ends(*pumps: Coroutine[None, None, None]) -> None:
    tasks = [asyncio.create_task(pump) for pump in pumps]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
