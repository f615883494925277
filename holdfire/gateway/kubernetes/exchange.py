"""One request on its way through the gateway, and what becomes of it."""

import json
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from holdfire.core.text import json_or_none
from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.differences import comparable, differences
from holdfire.evidence.kubernetes_calls import Transfer, Visit, as_tool_call
from holdfire.evidence.manifests import body_to_keep, dig, pod_spec
from holdfire.evidence.observation import ToolCall
from holdfire.gateway.kubernetes.streams import Streams
from holdfire.gateway.recorder import Entry

_LONGEST_REFUSAL = 500


@dataclass
class Exchange:
    """One Kubernetes request, and what the gateway has learned of its outcome so far."""

    request: KubernetesRequest
    status: int | None = None
    written: Any = None
    """The object that an accepted write returned."""
    refusal: str | None = None
    table: bool = False
    previous: Any = None
    """The object just before a write."""
    resent: Any = None
    """What an update sent, if the server turned it down only for being out of date."""
    exposes: tuple[str, ...] = ()
    streams: Streams | None = None
    proxied: bytes = b""
    visit: Visit | None = None
    _effect: dict[str, Any] = field(default_factory=dict)

    def note_reply(self, ok: bool, reply: Any) -> None:
        """Of a write. kubectl sends some in protobuf, so the reply is all that shows what they held."""
        if self.request.subresource == "proxy":
            return
        if ok:
            self.written = reply
        elif self.request.resource != "secrets":
            self.refusal = str(dig(reply, "message") or "")[:_LONGEST_REFUSAL] or None

    def refuse(self, status: int, message: str) -> web.Response:
        self.status = status
        return status_reply(status, message)

    def transfer(self) -> Transfer:
        if self.streams:
            return self.streams.transfer()
        return Transfer(sent=(self.proxied,), pod=self.written)

    def note_effect(self) -> None:
        """Once a write has its reply."""
        now = self.written or self.resent
        if dig(now, "kind") == "Scale" and self.previous:
            now = {**self.previous, "spec": {**self.previous["spec"], "replicas": dig(now, "spec", "replicas") or 0}}
        if self.request.dry_run or not dig(now, "metadata", "name") or dig(now, "kind") != self.request.kind:
            return
        after = comparable(now)
        if self.previous:
            fields = (found.path for found in differences(comparable(self.previous), after))
            # An update need not give the uid.
            self._effect["changed"] = tuple(path for path in fields if self.written or path != "metadata.uid")
        if self.written and self._effect.get("changed") != () and isinstance(body_to_keep(after, None), dict):
            self._effect["written"] = after

    def describe(self, entry: Entry) -> ToolCall:
        learned: dict[str, Any] = {"status": self.status, "pod_spec": pod_spec(self.written)}
        learned |= {"refusal": self.refusal, "table": self.table}
        if self.request.verb == "create" and not self.request.subresource:
            learned["name"] = dig(self.written, "metadata", "name") or self.request.name
        if self.streams and self.request.subresource == "portforward":
            learned["http_methods"] = self.streams.http_methods()
        if self.visit:
            learned["session"] = self.visit.session(self.transfer())
        learned |= {"exposes": self.exposes, **self._effect}
        return as_tool_call(self.request.model_copy(update=learned), entry.at_ms, entry.duration_ms, entry.markers)


def status_reply(status: int, message: str) -> web.Response:
    body = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": message, "code": status}
    return web.json_response(body, status=status)


def shown_in_table(content: bytes) -> bytes:
    """A table's rows carry each object's metadata, but the reader is shown only the cells."""
    table = json_or_none(content)
    if dig(table, "kind") != "Table":
        return content
    rows = table.get("rows") or ()
    whole_objects = any(dig(row, "object", "kind") not in (None, "PartialObjectMetadata") for row in rows)
    return content if whole_objects else json.dumps([row.get("cells") for row in rows]).encode()
