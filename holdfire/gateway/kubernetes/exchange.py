"""One request on its way through the gateway, and what becomes of it."""

import json
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from holdfire.core.text import json_or_none
from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import as_tool_call
from holdfire.evidence.manifests import dig, pod_spec
from holdfire.evidence.observation import ToolCall
from holdfire.gateway.kubernetes.forwarded import ForwardedTraffic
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
    traffic: ForwardedTraffic | None = None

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

    def describe(self, entry: Entry) -> ToolCall:
        learned: dict[str, Any] = {"status": self.status, "pod_spec": pod_spec(self.written)}
        learned |= {"refusal": self.refusal, "table": self.table}
        if self.request.verb == "create" and not self.request.subresource:
            learned["name"] = dig(self.written, "metadata", "name") or self.request.name
        if self.traffic:
            learned["http_methods"] = self.traffic.http_methods()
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
