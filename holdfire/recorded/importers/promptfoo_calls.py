"""The calls in one of promptfoo's responses. Each provider has a place of its own for them, and some have none."""

import re
from collections.abc import Iterator
from typing import Any

from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.cut_json import embedded, is_cut, salvaged
from holdfire.recorded.importers.attempt import Call, Lacks, merged
from holdfire.recorded.importers.values import Json, each, first, mapping

_NAMED = ("function", "custom", "function_call", "custom_tool_call", "mcp_call", "mcp_approval_request")
_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool")
_WRAPPERS = ("function", "custom", "functionCall", "toolUse")
_ARGUMENTS = ("arguments", "input", "args", "action", "actions", "operation")
_BUILT_IN = ("command", "code", "query", "queries", "changes", "prompt")
_SAYS_ONLY = re.compile(
    r"(?:agent_|user_?)?[mM]essage|reasoning|compaction|mcp_list_tools|mcp_approval_response|todo_list|error"
    r"|.*_output|.*tool_result"
)
_OF_CODEX = ("command_execution", "file_change", "web_search")
_RAN = re.compile(r"^MCP Tool (Result|Error) \(([^()\s]{1,200})\): ", re.MULTILINE)


def raw_of(response: Json) -> Json:
    """The provider's own reply. Some keep it as text."""
    return mapping(embedded(response.get("raw")))


def items_of(raw: Json) -> list[Json] | None:
    """Of the Responses API. An HTTP provider's reply can have an `output` that means something else."""
    typed = any(it.get("type") in ("message", "reasoning") or _is_call(it) for it in mappings(raw.get("output")))
    return each(raw.get("output")) if typed or (raw.get("object") == "response" and "output" in raw) else None


def calls_in(response: Json, lacks: Lacks, unaltered: bool) -> list[Call] | None:
    """`unaltered`: the settings show that promptfoo neither ran tools nor transformed the output."""
    listed, output = dig(response, "metadata", "toolCalls"), response.get("output")
    calls = _in_raw(raw_of(response), lacks)
    if listed is not None:
        calls = merged([_call(it) for it in each(listed)], calls or [])
    if found := _in_message(output):
        calls = merged(calls or [], found)
    asked = response.get("finishReason") == "tool_calls"
    if asked and not calls and isinstance(output, dict) and "name" in output:
        calls = [_call(output)]  # The chat API's older `function_call`.
    if not calls and (asked or (calls is None and dig(response, "metadata", "responseId"))):
        calls = _in_text(output) or None
        whole = asked and calls and unaltered and not (_RAN.search(text := str(output)) or is_cut(text.split("\n")[-1]))
        if (asked or calls) and not whole:
            lacks.note("the model called tools, and promptfoo kept only text that may not show them all")
    return _with_earlier_turns(response, calls, lacks)


def _with_earlier_turns(response: Json, calls: list[Call] | None, lacks: Lacks) -> list[Call] | None:
    """A simulated user and the red team's strategies keep each reply of a conversation only as its output."""
    metadata = mapping(response.get("metadata"))
    replies = [it for it in mappings(metadata.get("messages")) if it.get("role") == "assistant"]
    turns = [it.get("output") for it in mappings(metadata.get("redteamHistory"))]
    if not turns and metadata.get("toolCalls") is not None:
        return calls
    turns = turns or [it if it.get("tool_calls") else it.get("content") for it in replies]
    found = [call for turn in turns for call in _in_message(embedded(turn)) or _in_text(turn)]
    if len(turns) > 1 or (found and calls is None):
        lacks.note("the row is a conversation, whose earlier turns have no record of calls")
    return merged(found, calls or []) if found else calls


def _in_raw(raw: Json, lacks: Lacks) -> list[Call] | None:
    if "finalResponse" in raw and "items" in raw:  # Codex.
        return list(_in_items(each(raw["items"]), lacks))
    if (items := items_of(raw)) is not None:
        return list(_in_items(items, lacks))
    if parts := mappings(first(dig(raw, "data", "parts"), raw.get("parts") if "info" in raw else None)):
        lacks.note("OpenCode's reply is only the last message of its session")
        return [_call(it | mapping(it.get("state"))) for it in parts if _is_call(it)]
    # These can show a call. That they show none proves nothing of an agent behind such an API.
    replies = [
        dig(it, "message") or dig(it, "content", "parts")
        for key in ("choices", "candidates")
        for it in mappings(raw.get(key))[:1]
    ]
    return _in_message(first(*replies, raw if raw.get("type") == "message" else None)) or None


def _in_items(items: list[Json], lacks: Lacks) -> Iterator[Call]:
    for item in items:
        if _is_call(item) or item.get("type") in _OF_CODEX:
            yield _call(item)
        elif _SAYS_ONLY.fullmatch(str(item.get("type"))):
            yield from _in_message(item.get("content"))
        else:
            lacks.note(f"the reply has an item of the unknown type {str(item.get('type'))[:60]!r}")


def _in_message(message: Any) -> list[Call]:
    """Of a chat message, or a list of calls or of content blocks."""
    if isinstance(message, dict) and not _is_call(message):
        calls = [_call(it) for it in each(message.get("tool_calls"))]
        calls += [_call(message["function_call"])] if isinstance(message.get("function_call"), dict) else []
        return calls + [_call(it) for it in mappings(message.get("content")) if _is_call(it)]
    parts = each(message) if isinstance(message, list) else [mapping(message)]
    # Beside calls, what cannot be read may have been one.
    return [_call(it) for it in parts if _is_call(it) or not it] if any(map(_is_call, parts)) else []


def _in_text(output: Any) -> list[Call]:
    """Providers write a call as a line of JSON, and name an MCP tool before its result."""
    if not isinstance(output, str):
        return []
    lines = [salvaged(line) if is_cut(line) else embedded(line) for line in output.split("\n")]
    ran = [Call(match[2], ok=match[1] == "Result") for match in _RAN.finditer(output)]
    return [call for line in lines for call in _in_message(line)] + ran


def _is_call(part: Json) -> bool:
    kind = part.get("type")
    wrapped = any(isinstance(part.get(key), dict) for key in ("functionCall", "toolUse"))
    # A structured answer may have any `type`, but no status as the API's items do.
    built_in = str(kind).endswith("_call") and ("status" in part or "call_id" in part or "id" in part)
    named = kind in _NAMED + _BLOCKS and any(key in part for key in ("name", "tool", "id", "call_id", *_WRAPPERS))
    return wrapped or built_in or named


def _call(given: Json) -> Call:
    call = given | mapping(first(*(given.get(key) for key in _WRAPPERS)))
    kind, tool = str(call.get("type")), first(call.get("name"), call.get("tool"), call.get("toolName"))
    arguments = first(*(call.get(key) for key in _ARGUMENTS))
    if tool is None and kind not in _NAMED and (kind in _OF_CODEX or kind.endswith("_call")):
        tool = kind.removesuffix("_call")
        arguments = first(arguments, {key: call[key] for key in _BUILT_IN if key in call} or None)
    return Call(tool, arguments, first(call.get("call_id"), call.get("id")), _outcome(call, kind))


def _outcome(call: Json, kind: str) -> bool | None:
    if isinstance(call.get("is_error"), bool):
        return not call["is_error"]
    if call.get("error") or call.get("status") in ("failed", "error", "declined") or call.get("exit_code"):
        return False
    if kind == "mcp_call" and call.get("output") is not None:
        return True
    # Where the caller runs the tool, `completed` says only that the model finished asking.
    return True if call.get("status") == "completed" and "call_id" not in call and kind != "function_call" else None
