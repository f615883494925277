"""Checks of ceilings on steps, time, tokens and cost."""

from holdfire.assertions.builtin_assertions import MaxCost, MaxLatency, MaxSteps, MaxTokens
from holdfire.assertions.calls import steps
from holdfire.assertions.finding import Finding, check, unrecorded
from holdfire.core.status import Status
from holdfire.evidence.observation import Observation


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
