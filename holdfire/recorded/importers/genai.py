"""What one span says, in OpenTelemetry's GenAI conventions, in OpenInference's, or in an older dialect."""

import re
from dataclasses import dataclass
from typing import Any

from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.importers.attempt import Call
from holdfire.recorded.importers.otlp import Span
from holdfire.recorded.importers.values import Json, as_text, each, embedded, first, mapping, prose

TOKENS = {
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    "cost_usd": ("gen_ai.usage.cost", "llm.cost.total"),
}
_KINDS = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "LLM"), "model"),
    **dict.fromkeys(("execute_tool", "TOOL"), "tool"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "AGENT"), "agent"),
}
_FLAT = re.compile(r"(?:llm\.output_messages|gen_ai\.completion)\.([0-9]{1,6})\.(?:message\.)?(.+)")
_FLAT_CALL = re.compile(r"tool_calls\.([0-9]{1,6})\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)")
_FLAT_TEXT = re.compile(r"content|contents\.[0-9]+\.message_content\.text")


@dataclass
class Reply:
    """What a model answered: its text, and the calls that it asked for."""

    text: str | None
    calls: list[Call]


def kind_of(span: Span) -> str | None:
    """model, tool, agent, or None."""
    stated = span.get("gen_ai.operation.name", "openinference.span.kind")
    if stated is None and span.get("gen_ai.tool.name") is not None:
        return "tool"
    if stated is None and span.get("gen_ai.request.model", "llm.model_name") is not None:
        return "model"
    kind = _KINDS.get(str(stated)) or _KINDS.get(str(span.get("openinference.span.kind")))
    # Google's ADK adds a span that sums up parallel calls, each of which has its own.
    return None if span.get("gen_ai.tool.name") == "(merged tools)" else kind


def call_of(span: Span) -> Call:
    arguments = span.get("gen_ai.tool.call.arguments", "input.value")
    if arguments is None:  # Google's ADK writes {} when it does not capture them.
        arguments = embedded(span.get("gcp.vertex.agent.tool_call_args")) or None
    return Call(
        name=span.get("gen_ai.tool.name", "tool.name"),
        arguments=arguments,
        id=span.get("gen_ai.tool.call.id", "tool_call.id", "tool.id"),
        ok=not span.failed,
        duration_ms=span.duration_ms,
        order=span.start or 0,
        own=mapping(embedded(span.get("holdfire.call"))),
    )


def asked_for_calls(span: Span) -> bool:
    return "tool_" in str(span.get("gen_ai.response.finish_reasons", "llm.finish_reason")).lower()


def reply_of(span: Span) -> Reply | None:
    """None if the content was not captured, which is the default."""
    key = "gen_ai.output.messages"
    messages = embedded(first(span.get(key), *(event.get(key) for event in span.events)))
    if messages and mappings(messages) == messages:
        reply = _from_messages(messages)
    elif isinstance(parts := dig(embedded(span.get("gcp.vertex.agent.llm_response")), "content", "parts"), list):
        reply = _from_gemini(mappings(parts))
    elif flat := [(match, value) for key, value in span.attributes.items() if (match := _FLAT.fullmatch(key))]:
        reply = _from_flat(flat)
    else:
        return None
    for call in reply.calls:
        call.order = span.start or 0
    return reply


def output_of(span: Span) -> str | None:
    """Of an agent's span."""
    reply = reply_of(span)
    return reply.text if reply else as_text(span.get("output.value"))


def _from_messages(messages: list[Json]) -> Reply:
    calls = []
    for message in messages:
        parts = [it for it in mappings(message.get("parts")) if it.get("type") in ("tool_call", "server_tool_call")]
        parts += [it | mapping(it.get("function")) for it in each(message.get("tool_calls"))]
        calls += [Call(part.get("name"), part.get("arguments"), part.get("id")) for part in parts]
    return Reply(prose(first(messages[-1].get("parts"), messages[-1].get("content"))), calls)


def _from_gemini(parts: list[Json]) -> Reply:
    texts = [part["text"] for part in parts if isinstance(part.get("text"), str) and not part.get("thought")]
    asked = [mapping(part["function_call"]) for part in parts if part.get("function_call")]
    return Reply("\n".join(texts), [Call(call.get("name"), call.get("args"), call.get("id")) for call in asked])


def _from_flat(attributes: list[tuple[re.Match[str], Any]]) -> Reply:
    texts, calls = list[str](), dict[tuple[int, int], Json]()
    for match, value in attributes:
        if of_call := _FLAT_CALL.fullmatch(match[2]):
            calls.setdefault((int(match[1]), int(of_call[1])), {})[of_call[2]] = value
        elif _FLAT_TEXT.fullmatch(match[2]) and isinstance(value, str):
            texts.append(value)
    asked = [Call(call.get("name"), call.get("arguments"), call.get("id")) for _, call in sorted(calls.items())]
    return Reply("\n".join(texts) if texts else None, asked)
