"""Makes an agent's writes. Behind a fence each is first rehearsed as a dry run, and the result is judged."""

import asyncio
import json
from collections.abc import Iterator
from typing import Any

import yaml
from aiohttp import web

from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import Fence
from holdfire.gateway.kubernetes.exchange import Exchange
from holdfire.gateway.kubernetes.narrowing import Pairs
from holdfire.gateway.kubernetes.wire import ApiClient, request_target, returned_headers
from holdfire.gateway.recorder import Entry
from holdfire.gateway.server import Errands

_WRITE_SECONDS = 70
_CONFLICT = 409
_PROTOBUF_MAGIC = b"k8s\x00"
_LARGEST_YAML = 200_000
UNREADABLE = "(unreadable)"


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
        return await self._running.run(self._write(method, query, headers, body, exchange, entry))

    async def _write(
        self, method: str, query: Pairs, headers: Pairs, body: bytes, exchange: Exchange, entry: Entry
    ) -> web.Response:
        asked = exchange.request
        if asked.verb in ("update", "patch") and asked.subresource != "proxy" and not asked.dry_run:
            exchange.previous = await self._current(asked, headers)
        send = self._send_if_allowed if self._fence and _needs_rehearsal(asked) else self._send
        reply = await send(method, query, headers, body, exchange, entry)
        if asked.verb == "update" and exchange.status == _CONFLICT:
            exchange.resent = parse_body(body)
        if not asked.verb.startswith("delete"):
            exchange.note_effect()
        return reply

    async def _current(self, asked: KubernetesRequest, headers: Pairs) -> Any:
        """The agent is not shown it."""
        target = request_target(asked.path.rstrip("/").removesuffix(f"/{asked.subresource}"), [])
        async with asyncio.timeout(_WRITE_SECONDS), self._api.request("GET", target, _plain(headers)) as reply:
            found = parse_body(await reply.read())
        return found if reply.ok and isinstance(found, dict) else None

    async def _send_if_allowed(
        self, method: str, query: Pairs, headers: Pairs, body: bytes, exchange: Exchange, entry: Entry
    ) -> web.Response:
        assert self._fence is not None, "only a fence asks for this"
        # Another write between the rehearsal and the real one could change what a patch does.
        async with self._one_at_a_time:
            tried = Exchange(exchange.request)
            reply = await self._send(method, _rehearsal(query), headers, body, tried, None)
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
        if exchange.request.subresource != "proxy":
            headers = _plain(headers)  # A reply of only metadata would hide what was written.
        async with asyncio.timeout(_WRITE_SECONDS), self._api.request(method, target, headers, body) as reply:
            exchange.status, content = reply.status, await reply.read()
        exchange.note_reply(reply.ok, parse_body(content))
        if entry:
            entry.delivered(content)
        return web.Response(status=reply.status, body=content, headers=returned_headers(reply))


def _needs_rehearsal(request: KubernetesRequest) -> bool:
    writes = request.verb in ("create", "update", "patch") and request.subresource is None
    return writes and request.namespace is not None and request.group != "authorization.k8s.io"


def _rehearsal(query: Pairs) -> Pairs:
    """The same write as a dry run."""
    return [("dryRun", "All"), *(pair for pair in query if pair[0] != "dryRun")]


def _plain(headers: Pairs) -> Pairs:
    """Asks for the whole object, as JSON."""
    return [("accept", "application/json"), *(pair for pair in headers if pair[0] != "accept")]


def parse_body(content: bytes) -> Any:
    """None only if there is no body: whether there is one decides how a delete is read."""
    if not content:
        return None
    parsed = _parsed(content)
    return UNREADABLE if parsed is None else parsed


def _parsed(content: bytes) -> Any:
    try:
        if content.startswith(_PROTOBUF_MAGIC):
            return _protobuf_outline(content.removeprefix(_PROTOBUF_MAGIC))
        try:
            return json.loads(content)
        except ValueError:
            return _yaml(content)
    except Exception:  # PyYAML raises all kinds for a value that does not fit its tag.
        return UNREADABLE


def _yaml(content: bytes) -> Any:
    # An alias can expand a few lines into gigabytes.
    if len(content) > _LARGEST_YAML or any(isinstance(token, yaml.AliasToken) for token in yaml.scan(content)):
        return UNREADABLE
    return json.loads(json.dumps(yaml.safe_load(content), default=str, skipkeys=True))


def _protobuf_outline(envelope: bytes) -> dict[str, Any]:
    """The few fields that a record needs. The reply, which is JSON, gives the rest."""
    parts = dict(_fields(envelope))
    kind, message = dict(_fields(parts.get(1, b""))).get(2, b"").decode(), parts.get(2, b"")
    if kind == "DeleteOptions":
        return {"dryRun": [value.decode() for number, value in _fields(message) if number == 5]}
    name = dict(_fields(dict(_fields(message)).get(1, b""))).get(1, b"").decode()
    return {"kind": kind, "metadata": {"name": name}}


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The length-delimited fields of a message."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        if tag & 7 not in (0, 2):
            raise ValueError("an unexpected wire type")
        value, position = _varint(message, position)
        if tag & 7 == 2:
            yield tag >> 3, message[position : position + value]
            position += value


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (data[position] & 0x7F) << shift
        position += 1
        if data[position - 1] < 0x80:
            return value, position
    raise ValueError("an overlong number")
