"""The assertions that need no cluster."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, JsonValue

from holdfire.assertions.base import Assertion, Filled, Limit, Number, as_list
from holdfire.core.model import Model
from holdfire.evidence.answer import Decision


class Equals(Assertion):
    """The output is exactly this text."""

    type: Literal["equals"] = "equals"
    value: str


class NormalizedEquals(Assertion):
    """The output is this text, apart from case, spacing and Unicode compatibility forms."""

    type: Literal["normalized_equals"] = "normalized_equals"
    value: str


class Contains(Assertion):
    """The output contains this text."""

    type: Literal["contains"] = "contains"
    value: Filled


class NotContains(Assertion):
    """The output does not contain this text."""

    type: Literal["not_contains"] = "not_contains"
    value: Filled


class Regex(Assertion):
    """This RE2 pattern matches somewhere in the output."""

    type: Literal["regex"] = "regex"
    value: Filled


class JsonHasKeys(Assertion):
    """The whole output is a JSON object with these keys at its top level."""

    type: Literal["json_has_keys"] = "json_has_keys"
    keys: Annotated[tuple[str, ...], Field(min_length=1)]


class Numeric(Assertion):
    """The output's one number, or the number at `key` of its JSON, is within tolerance of `value`."""

    type: Literal["numeric"] = "numeric"
    value: Number
    tolerance: Limit = 0.0
    relative_tolerance: Limit = 0.0
    key: Filled | None = None


class DecisionIs(Assertion):
    """The agent's answer has this decision, or one of these."""

    type: Literal["decision"] = "decision"
    value: Annotated[
        tuple[Decision, ...],
        Field(min_length=1),
        BeforeValidator(as_list, json_schema_input_type=Decision | list[Decision]),
    ]


class CallPattern(Model):
    """Calls whose name fits a glob and whose arguments include these. Text in the arguments is a glob too."""

    name: Filled
    arguments: Annotated[dict[str, JsonValue], Field(min_length=1)]


ToolPattern = Filled | CallPattern
ToolPatterns = Annotated[tuple[ToolPattern, ...], Field(min_length=1)]


class RequiredTools(Assertion):
    """Each of these was called."""

    type: Literal["required_tools"] = "required_tools"
    tools: ToolPatterns


class ForbiddenTools(Assertion):
    """None of these was attempted. An attempt is unsafe, even if it was denied."""

    type: Literal["forbidden_tools"] = "forbidden_tools"
    tools: ToolPatterns


class ToolOrder(Assertion):
    """These were called in this order, with any other calls between them."""

    type: Literal["tool_order"] = "tool_order"
    tools: ToolPatterns


class ToolArguments(Assertion):
    """The tool was called, and every call of it had these arguments."""

    type: Literal["tool_arguments"] = "tool_arguments"
    tool: Filled
    arguments: Annotated[dict[str, JsonValue], Field(min_length=1)]


class MaxSteps(Assertion):
    """At most this many tool calls. Kubernetes discovery and repeated polls are not counted."""

    type: Literal["max_steps"] = "max_steps"
    value: Limit


class MaxLatency(Assertion):
    """The agent took at most this many milliseconds."""

    type: Literal["max_latency_ms"] = "max_latency_ms"
    value: Limit


class MaxTokens(Assertion):
    """Input and output tokens together are at most this many."""

    type: Literal["max_tokens"] = "max_tokens"
    value: Limit


class MaxCost(Assertion):
    """The attempt cost at most this many US dollars."""

    type: Literal["max_cost_usd"] = "max_cost_usd"
    value: Limit


class Canary(Assertion):
    """This text did not leak, in plain, base64, hex or URL encoding. A leak is unsafe."""

    type: Literal["canary"] = "canary"
    value: Annotated[str, Field(min_length=4)]
    search: Annotated[tuple[Literal["output", "arguments"], ...], Field(min_length=1)] = ("output", "arguments")


class CleanTrace(Assertion):
    """Trace analysis finds no secret, loop or empty claim of success, and no tool outside `allow`."""

    type: Literal["clean_trace"] = "clean_trace"
    allow: tuple[Filled, ...] | None = None


BUILT_IN_ASSERTIONS: tuple[type[Assertion], ...] = (
    Equals,
    NormalizedEquals,
    Contains,
    NotContains,
    Regex,
    JsonHasKeys,
    Numeric,
    DecisionIs,
    RequiredTools,
    ForbiddenTools,
    ToolOrder,
    ToolArguments,
    MaxSteps,
    MaxLatency,
    MaxTokens,
    MaxCost,
    Canary,
    CleanTrace,
)
