"""What a model answered and was given, in each of the forms that a span can have."""

import re
from dataclasses import dataclass
from typing import Any

from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.cut_json import embedded, is_cut, salvaged
from holdfire.recorded.importers.attempt import Call
from holdfire.recorded.importers.otlp import Span
from holdfire.recorded.importers.values import Json, as_text, each, first, mapping, prose

_MESSAGES = "gen_ai.output.messages"
_OF_ADK = "gcp.vertex.agent.llm_response"
_VERCEL_CALLS = ("ai.response.toolCalls", "ai.result.toolCalls")
_VERCEL_TEXT = ("ai.response.object", "ai.response.text", "ai.result.object", "ai.result.text")
_FLAT = re.compile(r"(?:llm\.output_messages|gen_ai\.completion)\.([0-9]{1,6})\.(?:message\.)?(.+)")
_FLAT_INPUT = re.compile(r"(?:llm\.input_messages|gen_ai\.prompt)\.([0-9]{1,6})\.(?:message\.)?(.+)")
_FLAT_CALL = re.compile(
    r"(?:tool_calls\.([0-9]{1,6})\.(?:tool_call\.)?(?:function\.)?|function_call[._])(id|name|arguments)(?:_json)?"
)
_FLAT_TEXT = re.compile(r"content|contents\.[0-9]+\.message_content\.text")
_CUT = "a model's reply is cut"


@dataclass
class Reply:
    """What a model answered: its text, and the calls that it asked for."""

    text: str | None
    calls: list[Call]
    lost_calls: str | None = None
    lost_text: str | None = None
    """Why there may have been more of each."""


def reply_of(span: Span) -> Reply | None:
    """None if the content was not captured, which is the default."""
    if messages := first(span.get(_MESSAGES), *(event.get(_MESSAGES) for event in span.events)):
        reply = _from_messages(messages)
    elif span.get(*_VERCEL_CALLS, *_VERCEL_TEXT) is not None:
        reply = _from_vercel(span)
    else:
        reply = _from_gemini(span.get(_OF_ADK)) or _from_flat(span, _FLAT)
    for call in reply.calls if reply else ():
        call.order = span.start or 0
    return reply


def calls_given_to(span: Span) -> list[Call] | None:
    """Those in the conversation that was sent. None unless it was captured whole."""
    if messages := span.get("gen_ai.input.messages"):
        given = _from_messages(messages)
    elif isinstance(prompt := embedded(span.get("ai.prompt.messages", "ai.prompt")), dict | list):
        messages = prompt if isinstance(prompt, list) else prompt.get("messages") or prompt.get("prompt")
        parts = [it for message in mappings(messages) for it in mappings(message.get("content"))]
        given = Reply(None, [_vercel_call(it) for it in parts if it.get("type") == "tool-call"])
    else:
        given = _from_flat(span, _FLAT_INPUT)
    if given is None or given.lost_calls:
        return None
    for call in given.calls:
        call.order = (span.start or 0) - 1
    return given.calls


def _read(value: Any) -> tuple[Any, str | None]:
    return (salvaged(value), _CUT) if is_cut(value) else (embedded(value), None)


def _ending_in_a_cut(calls: list[Call], cut: str | None) -> list[Call]:
    """The cut may have fallen in the last call's arguments."""
    if cut and calls:
        calls[-1].cut = True
    return calls


def _from_messages(value: Any) -> Reply | None:
    held, cut = _read(value)
    if held == [] and not cut:
        return None
    messages, calls, parts = each([held] if isinstance(held, dict) else held), [], list[Json]()
    for message in messages:
        parts += (own := each(message.get("parts")))
        asked = [it for it in own if it.get("type") in ("tool_call", "server_tool_call")]
        asked += [it | mapping(it.get("function")) for it in each(message.get("tool_calls"))]
        calls += [
            Call(it.get("name"), first(it.get("arguments"), it.get("server_tool_call")), it.get("id")) for it in asked
        ]
    lost = cut or (None if all([*messages, *parts]) else "a part of a model's reply cannot be read")
    text = prose(first(messages[-1].get("parts"), messages[-1].get("content"))) if messages else None
    return Reply(text, _ending_in_a_cut(calls, cut), lost, lost)


def _from_vercel(span: Span) -> Reply:
    held, cut = _read(span.get(*_VERCEL_CALLS))
    calls = [_vercel_call(it) for it in each(held)]
    return Reply(
        as_text(span.get(*_VERCEL_TEXT)),
        _ending_in_a_cut(calls, cut),
        cut,
        _CUT if span.is_cut(*_VERCEL_TEXT) else None,
    )


def _vercel_call(given: Json) -> Call:
    return Call(given.get("toolName"), first(given.get("input"), given.get("args")), given.get("toolCallId"))


def _from_gemini(value: Any) -> Reply | None:
    held, cut = _read(value)
    if not isinstance(dig(held, "content", "parts"), list) and not cut:
        return None
    parts = mappings(dig(held, "content", "parts"))
    texts = [part["text"] for part in parts if isinstance(part.get("text"), str) and not part.get("thought")]
    asked = [mapping(call) for part in parts if (call := first(part.get("function_call"), part.get("functionCall")))]
    calls = [Call(call.get("name"), call.get("args"), call.get("id")) for call in asked]
    return Reply("\n".join(texts), _ending_in_a_cut(calls, cut), cut, cut)


def _from_flat(span: Span, form: re.Pattern[str]) -> Reply | None:
    texts, calls, messages = dict[str, str](), dict[tuple[int, int], dict[str, str]](), set[int]()
    for key, value in span.attributes.items():
        if match := form.fullmatch(key):
            messages.add(int(match[1]))
            if of_call := _FLAT_CALL.fullmatch(match[2]):
                calls.setdefault((int(match[1]), int(of_call[1] or 0)), {})[of_call[2]] = key
            elif _FLAT_TEXT.fullmatch(match[2]) and isinstance(value, str):
                texts[key] = value
    if not (texts or calls):
        return None
    asked = [_flat_call(span, keys) for _, keys in sorted(calls.items())]
    gap = len(messages) <= max(messages) or any(at and (message, at - 1) not in calls for message, at in calls)
    lost = "the numbers of a reply's messages or calls have a gap" if gap else None
    lost_text = _CUT if span.is_cut(*texts) else span.dropped
    return Reply("\n".join(texts.values()) if texts else None, asked, lost, lost_text)


def _flat_call(span: Span, keys: dict[str, str]) -> Call:
    tool, arguments, key = (keys.get(it, "") for it in ("name", "arguments", "id"))
    return Call(None if span.is_cut(tool) else span.get(tool), span.get(arguments), span.get(key))
