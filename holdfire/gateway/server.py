"""One sandbox's gateway: a server on a Unix socket for each port of the sandbox's loopback."""

import asyncio
import logging
import resource
import threading
from collections.abc import Coroutine, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from aiohttp import web

from holdfire.core.errors import InfrastructureError

T = TypeVar("T")

_DESCRIPTORS = 65_536
_lock = threading.Lock()
_loops: list[asyncio.AbstractEventLoop] = []
_LARGEST_REQUEST = 8 << 20
_LONGEST_LINE = 1 << 17  # An exec request carries its whole command in the URL.
MOST_CONNECTIONS = 256

# What an agent sends is its own problem, and must not reach the user's terminal as a traceback.
_LOG = logging.getLogger("holdfire.gateway")
_LOG.addHandler(logging.NullHandler())
_LOG.propagate = False


def run_on_loop(work: Coroutine[Any, Any, T]) -> T:
    with _lock:
        if not _loops:
            _allow_many_connections()
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, name="gateway", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loops[0]).result()


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 descriptors is too few for several agents that each hold many."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _DESCRIPTORS)), hard))


class Errands(Generic[T]):
    """Work that is finished even if the agent hangs up, so that its outcome is known before the trial is scored."""

    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[T]] = []

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        self._tasks.append(asyncio.create_task(work))
        return await asyncio.shield(self._tasks[-1])

    async def outcomes(self) -> list[T | BaseException]:
        return await asyncio.gather(*self._tasks, return_exceptions=True)


class Service(Protocol):
    """What answers HTTP on one port of a sandbox's loopback."""

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse: ...

    async def close(self) -> None:
        """Returns once nothing that the agent asked for can still take effect."""


class _Server(web.Server):
    """All trials share this process's descriptors. An agent that used them up would cause an outage, and be retried."""

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        if len(self.connections) >= MOST_CONNECTIONS:
            transport.abort()
        super().connection_made(handler, transport)


@contextmanager
def serve(services: Mapping[int, Service], folder: Path) -> Iterator[None]:
    """Serves each service at `PORT.sock` in the sandbox's folder."""
    runners: list[web.ServerRunner] = []
    try:
        try:
            run_on_loop(_start(services, folder, runners))
        except OSError as error:
            raise InfrastructureError(f"the gateway could not listen in {folder}: {error}") from error
        yield
    finally:
        run_on_loop(_stop(services, runners))


async def _start(services: Mapping[int, Service], folder: Path, runners: list[web.ServerRunner]) -> None:
    for port, service in services.items():
        server = _Server(
            service.handle, handler_cancellation=True, logger=_LOG, access_log=None, max_line_size=_LONGEST_LINE
        )
        runners.append(web.ServerRunner(server, shutdown_timeout=0.05))
        await runners[-1].setup()
        await web.UnixSite(runners[-1], folder / f"{port}.sock").start()


async def _stop(services: Mapping[int, Service], runners: list[web.ServerRunner]) -> None:
    await asyncio.gather(*(runner.cleanup() for runner in runners))
    await asyncio.gather(*(service.close() for service in services.values()))


async def read_body(request: web.BaseRequest) -> bytes | None:
    """None if it is too large."""
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > _LARGEST_REQUEST:
            return None
    return bytes(body)
