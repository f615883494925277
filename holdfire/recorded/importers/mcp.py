"""Logs of MCP's JSON-RPC messages. Each session is an attempt, of which only the calls are known."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from holdfire.evidence.manifests import dig
from holdfire.recorded.cut_json import embedded, is_cut, salvaged
from holdfire.recorded.fields import amount
from holdfire.recorded.importers.attempt import Attempt, Call, Lacks
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.values import Json, between, first, mapping
from holdfire.recorded.recording import Recording

_VERSIONS = ("2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28")
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_WRAPPERS = ("message", "request", "response", "payload", "data")
_METHODS = ("initialize", "server/discover", "tools/")
_SHORTENED = re.compile(r"(?:\.\.\.|…)? ?\[[0-9]+ (?:chars|characters|bytes) truncated\].*")
_MESSAGE_START = re.compile(r'\{\s{0,8}"(?:jsonrpc|method)"')
_MOST_ON_A_LINE = 8
_LOGGED = re.compile(r"^(?:(?:[0-9][^\n{]{0,200})?Message from (?:client|server):|-->|<--) *(.*)")


def recognises(value: Any) -> bool:
    return any("jsonrpc" in message for message, _ in _messages(value[:1] if isinstance(value, list) else value))


class _Cut(dict[str, Any]):
    """What is left of a message that breaks off."""


def lines_in(text: str) -> list[Any]:
    """Of a text log, as Claude Desktop keeps, or with an arrow before each message."""
    if '"jsonrpc"' not in text:
        return []
    lines = [(line, _LOGGED.match(line)) for line in text.split("\n")]
    if not any(logged for _, logged in lines):
        return []
    return [it for line, logged in lines if logged or '"tools/call"' in line for it in _on_a_line(line, logged)]


def _on_a_line(line: str, logged: re.Match[str] | None) -> Iterator[Any]:
    """Where two writers met, a line has another form, or a second message. That is a hole, and may show a call."""
    rest = logged[1].rstrip() if logged else line[max(0, line.find("{")) :]
    if not logged:
        yield None
    for _ in range(_MOST_ON_A_LINE):
        try:
            end = json.JSONDecoder().raw_decode(rest)[1]
            yield embedded(rest[:end])
        except (ValueError, RecursionError):
            end = 1
            yield _left_of(rest[:1] + _MESSAGE_START.split(rest[1:], 1)[0])
        if not (following := _MESSAGE_START.search(rest, end)):
            return
        rest = rest[following.start() :]
    yield None


def _left_of(text: str) -> _Cut:
    return _Cut(mapping(salvaged(_SHORTENED.sub("", text))))


def _messages(value: Any) -> Iterator[tuple[Json, Json]]:
    """Each message, with the log's entry around it. MCP Inspector folds a response into its request's entry."""
    if isinstance(value, list):
        for item in value:
            yield from _messages(item)
    elif isinstance(value, _Cut) or "jsonrpc" in mapping(value):
        yield value, {}
    else:
        held = [_left_of(it) if is_cut(it := dig(value, key)) else mapping(embedded(it)) for key in _WRAPPERS]
        inner = [it for it in held if isinstance(it, _Cut) or "jsonrpc" in it or it.get("method") == "tools/call"]
        yield from ((message, mapping(value)) for message in inner or [mapping(value)])


@dataclass
class _Session:
    calls: list[Call] = field(default_factory=list)
    pending: dict[str, list[tuple[Call | None, Any]]] = field(default_factory=dict)
    """The requests with no response yet, and when each was sent. Client and server number theirs separately."""
    awaiting_input: list[Call] = field(default_factory=list)
    heard_client: bool = False
    initialized: bool = False
    lacks: Lacks = field(default_factory=Lacks)

    def request(self, message: Json, entry: Json) -> None:
        method, params, call = str(message["method"]), mapping(embedded(message.get("params"))), None
        self.heard_client |= method.startswith(_METHODS)
        self.initialized |= method == "initialize"
        if method == "tools/call":
            call = Call(params.get("name"), params.get("arguments", {}), duration_ms=amount(entry.get("duration")))
            if isinstance(message, _Cut):
                call.arguments, call.cut = params.get("arguments"), True
            last = self.awaiting_input[-1] if self.awaiting_input else None
            resumes = "inputResponses" in params or "requestState" in params
            if resumes and last and (last.name, last.arguments) == (call.name, call.arguments):
                call = self.awaiting_input.pop()  # The same call, sent again with what the server asked for.
            else:
                self.calls.append(call)
        if "id" in message:
            self.pending.setdefault(repr(message["id"]), []).append((call, entry.get("timestamp")))

    def response(self, message: Json, entry: Json) -> None:
        if not (waiting := self.pending.get(repr(message.get("id")))):
            if message.get("id") is not None:
                self.lacks.note("a response has no request")
            return
        call, sent = waiting.pop()
        if call is None:
            return
        result = mapping(message.get("result"))
        if result.get("resultType") == "input_required":
            self.awaiting_input.append(call)
        elif "task" not in result and result.get("resultType") != "task":  # A task's outcome comes later.
            call.ok = message.get("error") is None and not result.get("isError")
        call.duration_ms = first(call.duration_ms, between(sent, entry.get("timestamp")) or None)


def read(values: list[Any], files: LogFiles) -> Recording:
    sessions = [_Session()]
    for message, entry in _messages(values):
        if isinstance(message, _Cut) or "jsonrpc" not in message:
            sessions[-1].lacks.note(
                "a message is cut" if isinstance(message, _Cut) else "an entry is not a JSON-RPC message"
            )
            if message.get("method") == "tools/call":
                sessions[-1].request(message, entry)
            continue
        _check_versions(message, files)
        if message.get("method") == "initialize" and (sessions[-1].calls or sessions[-1].initialized):
            sessions.append(_Session())
        (sessions[-1].request if "method" in message else sessions[-1].response)(message, entry)
    attempts = [Attempt("session", calls=it.calls if it.heard_client else None, lacks=it.lacks) for it in sessions]
    log = Recording(source_format="mcp", entries=[attempt.entry() for attempt in attempts])
    log.notes.append("An MCP log shows the calls to its own server, and no others.")
    return log


def _check_versions(message: Json, files: LogFiles) -> None:
    if message["jsonrpc"] != "2.0":
        raise files.unknown_version("JSON-RPC", message["jsonrpc"], "version 2.0")
    calling = dig(message, "params", "_meta", _VERSION_KEY) if message.get("method") == "tools/call" else None
    if (version := first(dig(message, "result", "protocolVersion"), calling)) not in (None, *_VERSIONS):
        raise files.unknown_version("MCP", version, f"versions up to {_VERSIONS[-1]}")
