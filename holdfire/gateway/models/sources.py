"""Where replies come from."""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

import aiohttp
from pydantic_core import to_json

from holdfire.gateway.models.routes import Ask
from holdfire.llm.choice import ModelName
from holdfire.llm.providers import PROVIDERS
from holdfire.llm.transport import hideable, open_session, redacted, said, send
from holdfire.llm.upstream import BrokenStreamError, ModelSetupError, Upstream

# The others can name the host's account.
_RETURNED = re.compile(r"content-type|x-amzn-errortype|x-amzn-bedrock-.*|(x-|x-amzn-)?request-?id")
_NO_SUCH_MODEL = re.compile(
    rb"model_not_found|DeploymentNotFound|model identifier is invalid|on-demand throughput|Invalid model name"
)


@dataclass(frozen=True)
class Reply:
    """A model's HTTP reply, whose body may still be arriving."""

    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]
    secrets: Sequence[str] = ()
    """What must be hidden, should the reply repeat it."""


class Source(Protocol):
    """Whatever answers model requests: the real providers, or a recording."""

    def reply_to(self, ask: Ask, waiting: Callable[[float], None]) -> AbstractAsyncContextManager[Reply]: ...

    async def close(self) -> None: ...


class Providers:
    """Sends model requests to the real providers, with the host's credentials."""

    def __init__(self, upstreams: Mapping[ModelName, Upstream]) -> None:
        self._upstreams = upstreams
        self._sessions: dict[str, aiohttp.ClientSession] = {}
        """By address, since each may have a proxy of its own."""

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    @asynccontextmanager
    async def reply_to(self, ask: Ask, waiting: Callable[[float], None]) -> AsyncIterator[Reply]:
        upstream = self._upstreams[ask.model.name]
        session = self._sessions[upstream.base_url] = self._sessions.get(upstream.base_url) or open_session(upstream)
        body = to_json(ask.body)  # What was checked, not what was sent: parsers differ.
        reply = await send(session, upstream, ask.target, ask.headers, body, waiting, whole=not ask.streams)
        try:
            content = await reply.read() if reply.status >= 400 or not ask.streams else None
            absent = reply.status == 404 and ask.action not in PROVIDERS[upstream.provider].optional_actions
            if content is not None and reply.status >= 400 and (absent or _NO_SUCH_MODEL.search(content)):
                cause = f"{upstream.host} does not serve {ask.model.name}: {said(content, upstream)}"
                raise ModelSetupError(cause, "Check the model's name, and that the account may use it.")
            secrets = hideable(upstream.secrets())
            named = ((name.lower(), value) for name, value in reply.headers.items())
            headers = {name: redacted(value, secrets) for name, value in named if _RETURNED.fullmatch(name)}
            yield Reply(
                reply.status, headers, _arriving(reply, upstream) if content is None else once(content), secrets
            )
        finally:
            reply.release()


async def once(content: bytes) -> AsyncIterator[bytes]:
    yield content


async def _arriving(reply: aiohttp.ClientResponse, upstream: Upstream) -> AsyncIterator[bytes]:
    try:
        async for data in reply.content.iter_any():
            yield data
    except (aiohttp.ClientError, OSError) as error:
        raise BrokenStreamError(f"{upstream.provider} at {upstream.host} broke off its reply") from error
