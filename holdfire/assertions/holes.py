"""What a finding is worth when the record has a hole. No check has to know of holes, so a plugin's cannot miss one."""

from holdfire.assertions.base import Assertion, Finding, check
from holdfire.assertions.budgets import MaxCost, MaxLatency, MaxSteps, MaxTokens
from holdfire.assertions.output import NotContains
from holdfire.core.status import Status
from holdfire.evidence.observation import Observation

_FIELDS = {
    "tool_calls": ("tool_calls",),
    "output": ("output",),
    "usage": ("latency_ms", "input_tokens", "output_tokens", "cost_usd"),
}
_FAILED_BY_A_PART = (MaxSteps, MaxLatency, MaxTokens, MaxCost, NotContains)
"""More of the record could not undo their failures."""


def despite_holes(spec: Assertion, finding: Finding, observation: Observation) -> Finding:
    """A finding stands if it points to what was recorded, or if the check finds the same without the damaged part."""
    if observation.holes is None or finding.unsafe:
        return finding
    if finding.status is Status.FAIL and (finding.calls or isinstance(spec, _FAILED_BY_A_PART)):
        return finding
    for part, sentence in observation.holes.described().items():
        if _rests_on(part, spec, finding, observation):
            return Finding(Status.INCONCLUSIVE, sentence, finding.expected, finding.observed)
    return finding


def _rests_on(part: str, spec: Assertion, finding: Finding, observation: Observation) -> bool:
    other: dict[str, object]
    if finding.status in (Status.PASS, Status.FAIL):
        other = dict.fromkeys(_FIELDS[part])
    elif finding.status is Status.INCONCLUSIVE and part == "tool_calls" and observation.tool_calls is None:
        other = {part: ()}  # The hole took every call, and is the better reason.
    else:
        return False
    return check(spec, observation.model_copy(update=other | {"holes": None})).status is not finding.status
