"""What kind of span one is, in the GenAI conventions, OpenInference's, the Vercel AI SDK's or an older dialect."""

import re

from holdfire.recorded.cut_json import embedded
from holdfire.recorded.importers.attempt import Call
from holdfire.recorded.importers.otlp import Span
from holdfire.recorded.importers.values import first, mapping

TOKENS = {
    "input_tokens": (
        *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
        *("ai.usage.inputTokens", "ai.usage.promptTokens"),
    ),
    "output_tokens": (
        *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
        *("ai.usage.outputTokens", "ai.usage.completionTokens"),
    ),
    "cost_usd": ("gen_ai.usage.cost", "llm.cost.total"),
}
_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "ai.toolCall.args", "ai.toolCall.input", "tool.arguments", "input.value")
_ID = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
OF_A_CALL = (_NAME, _ARGUMENTS, _ID)
_KINDS = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "LLM"), "model"),
    **dict.fromkeys(("execute_tool", "TOOL"), "tool"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "AGENT"), "agent"),
}
_OF_VERCEL = re.compile(
    r"(?:(?P<tool>ai\.toolCall)|(?P<agent>ai\.(?:generate|stream)(?:Text|Object))|(?P<model>ai\.\w+\.do(?:Generate|Stream)))"
    r"(?: .*)?"
)
_OF_A_MODEL = ("llm.input_messages.", "llm.output_messages.", "gen_ai.completion.", "gen_ai.output.messages")
_OF_AGENTS = ("gen_ai.", "llm.", "ai.", "openinference.", "tool.")
_OF_PLUMBING = ("http.", "url.", "db.", "rpc.", "messaging.")
_FINISH = (
    "gen_ai.response.finish_reasons",
    "llm.finish_reason",
    "ai.response.finishReason",
    "gen_ai.completion.0.finish_reason",
)


def kind_of(span: Span) -> str | None:
    """model, tool, agent, or None."""
    if of_vercel := _OF_VERCEL.fullmatch(str(first(span.get("ai.operationId", "operation.name"), span.name))):
        return of_vercel.lastgroup
    if span.get("gen_ai.tool.name") == "(merged tools)":
        return None  # Google's ADK adds a span that sums up parallel calls, each of which has its own.
    if (stated := span.get("gen_ai.operation.name", "openinference.span.kind")) is not None:
        return _KINDS.get(str(stated)) or _KINDS.get(str(span.get("openinference.span.kind")))
    if span.get(*_NAME) is not None:
        return "tool"
    named = span.get("gen_ai.request.model", "llm.model_name") is not None
    return "model" if named or any(key.startswith(_OF_A_MODEL) for key in span.attributes) else None


def counts_only_its_last_step(span: Span) -> bool:
    """As the Vercel AI SDK's `generateText` does before version 6."""
    return span.get("ai.usage.promptTokens") is not None and span.name.startswith("ai.generateText")


def is_plumbing(span: Span) -> bool:
    """A request or a query, which could not have held a call of the agent's."""
    keys = span.attributes
    return any(key.startswith(_OF_PLUMBING) for key in keys) and not any(key.startswith(_OF_AGENTS) for key in keys)


def call_of(span: Span) -> Call:
    arguments = span.get(*_ARGUMENTS)
    if arguments is None:  # Google's ADK writes {} when it does not capture them.
        arguments = embedded(span.get("gcp.vertex.agent.tool_call_args")) or None
    # The conventions name the span after its tool, which outlasts the loss of an attribute.
    titled = span.name.removeprefix("execute_tool ") if span.name.startswith("execute_tool ") else None
    return Call(
        name=first(None if span.is_cut(*_NAME) else span.get(*_NAME), titled),
        arguments=arguments,
        id=span.get(*_ID),
        ok=not span.failed,
        duration_ms=span.duration_ms,
        order=span.start or 0,
        own=mapping(embedded(span.get("holdfire.call"))),
        cut=isinstance(embedded(arguments), str) and span.is_cut(*_ARGUMENTS),
    )


def finish_reason(span: Span) -> str:
    reasons = embedded(span.get(*_FINISH))
    return str(reasons[0] if isinstance(reasons, list) and reasons else reasons).lower()


def asked_for_calls(span: Span) -> bool:
    return re.search("tool[_-]|function_call", finish_reason(span)) is not None
