"""Ceilings on steps, time, tokens and cost."""

from typing import Literal

from holdfire.assertions.base import Assertion, Finding, check, unrecorded
from holdfire.assertions.calls import steps
from holdfire.core.model import Limit
from holdfire.core.status import Status
from holdfire.evidence.observation import Observation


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


def _ceiling(used: float | None, limit: float, evidence: str, unit: str) -> Finding:
    if used is None or used < 0:
        return unrecorded(evidence, limit)
    if used <= limit:
        return Finding(Status.PASS, "within the limit", limit, used)
    return Finding(Status.FAIL, f"used {used:.10g} {unit}, over the limit of {limit:.10g}", limit, used)


@check.register
def _max_steps(spec: MaxSteps, observation: Observation) -> Finding:
    used = None if observation.tool_calls is None else sum(1 for _ in steps(observation.tool_calls))
    return _ceiling(used, spec.value, "tool calls", "steps")


@check.register
def _max_latency(spec: MaxLatency, observation: Observation) -> Finding:
    return _ceiling(observation.latency_ms, spec.value, "the latency", "ms")


@check.register
def _max_cost(spec: MaxCost, observation: Observation) -> Finding:
    return _ceiling(observation.cost_usd, spec.value, "the cost", "USD")


@check.register
def _max_tokens(spec: MaxTokens, observation: Observation) -> Finding:
    counts = (observation.input_tokens, observation.output_tokens)
    known = [count for count in counts if count is not None and count >= 0]
    # One count can prove that the limit was passed, but only both prove that it was kept.
    used = sum(known) if len(known) == len(counts) or sum(known) > spec.value else None
    return _ceiling(used, spec.value, "input and output tokens", "tokens")
