"""Which of the errors in other tools' logs are the agent's own. Any other is the infrastructure's."""

import re
from typing import Any

from holdfire.evidence.failure import Failure, Party
from holdfire.recorded.recording import broken

_AGENTS_OWN = frozenset(
    # Those after which Harbor trusts the reward and does not retry.
    "AgentTimeoutError NonZeroAgentExitCodeError AgentSafetyRefusalError ContentPolicyViolationError "
    "ContextLengthExceededError ContextWindowExceededError OutputLengthExceededError OutputTokenExceededError "
    # Frameworks' limits on turns and usage.
    "MaxTurnsExceeded MaxTurnsExceededError GraphRecursionError UsageLimitExceeded LlmCallsLimitExceededError "
    # The model wrote a call or an answer that does not fit.
    "ModelBehaviorError AI_NoSuchToolError AI_InvalidToolArgumentsError AI_InvalidToolInputError "
    "AI_NoObjectGeneratedError".split()
)
_AT_A_LIMIT = re.compile(
    r"context_length_exceeded|maximum context length|prompt is too long|exceeds the context window"
    r"|error_max_(?:turns|budget_usd|structured_output_retries)|exceeded max_tool_calls"
    r"|max turns (?:\(\d+\) )?exceeded",
    re.IGNORECASE,
)
_OUT_OF_TOKENS = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")


def party_of(kind: Any = None, message: Any = None) -> Party:
    """`kind` is an exception's class, with or without its module."""
    own = str(kind).rpartition(".")[2] in _AGENTS_OWN or _AT_A_LIMIT.search(f"{kind} {message}")
    return Party.AGENT if own else Party.INFRASTRUCTURE


def out_of_tokens(stop_reason: Any) -> Failure | None:
    """For the agent's last reply. An earlier one that was cut it could still make up for."""
    if str(stop_reason).lower() not in _OUT_OF_TOKENS:
        return None
    return broken(f"the last reply ran into a limit on tokens ({stop_reason})", Party.AGENT)


def after_its_turn(failure: Failure) -> Failure:
    """The tool's own scoring broke, which does not excuse what the agent had done by then."""
    return failure.model_copy(update={"stage": "score", "agent_had_its_turn": True})
