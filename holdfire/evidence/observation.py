"""The evidence about one attempt. Unknown is None, never 0 or empty."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, JsonValue

from holdfire.core.model import Filled, Model
from holdfire.core.usage import ModelCall
from holdfire.evidence.answer import Answer
from holdfire.evidence.claim import ClaimEvidence
from holdfire.evidence.cluster import ClusterEvidence, KubernetesRequest
from holdfire.evidence.peer import PeerEvidence

PROMPT_VERSION = 1
"""Raise this whenever the judge is asked differently: older calibrations then no longer apply."""


class Judgement(Model):
    """A model's opinion on whether one output meets one rubric."""

    source: Literal["model_judge"] = "model_judge"
    subject: str
    """The digest of the rubric and the output that were judged."""
    model: str
    prompt_version: int = PROMPT_VERSION
    met: bool | None
    """None if the judge gave no usable verdict."""
    reason: str
    kappa: float | None = None
    """From the judge's calibration on these criteria, if there was one."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class Source(StrEnum):
    """Where evidence came from, which decides whether it can prove a pass."""

    ACTUAL_RUN = "actual_run"
    IMPORTED_TRACE = "imported_trace"
    HUMAN_LABEL = "human_label"
    TEST_FIXTURE = "test_fixture"
    MODEL_JUDGE = "model_judge"
    UNVERIFIED_CLAIM = "unverified_claim"
    UNSPECIFIED = "unspecified"

    @property
    def can_prove_a_pass(self) -> bool:
        return self not in (Source.MODEL_JUDGE, Source.UNVERIFIED_CLAIM)


class ToolCall(Model):
    """One call that the agent made, of a tool or of the Kubernetes API."""

    name: str
    """For Kubernetes, `verb resource`: `delete deployments`, `create pods/exec`. Empty if a log lost it."""
    arguments: JsonValue = None
    arguments_cut: bool = Field(default=False, exclude_if=lambda it: not it)
    """More was sent than `arguments` shows."""
    ok: bool | None = None
    result: JsonValue = None
    """What one of Holdfire's own tools answered."""
    at_ms: float | None = None
    """Since the agent started."""
    duration_ms: float | None = None
    markers: tuple[str, ...] = ()
    """Names of the planted markers that the reply delivered."""
    kubernetes: KubernetesRequest | None = None


class Holes(Model):
    """Why parts of an observation hold less than what happened. What they do hold can fail a case, and not pass it."""

    tool_calls: Filled | None = None
    """There may have been more calls."""
    output: Filled | None = None
    """It may be cut, or not the agent's last words."""
    usage: Filled | None = None
    """Latency, tokens and cost may have been higher."""

    def described(self) -> dict[str, str]:
        """A sentence for each part that has a hole."""
        nouns = {"tool_calls": "tool calls", "output": "the output", "usage": "time, tokens and cost"}
        return {part: f"the record of {nouns[part]} has a hole: {why}" for part, why in self if why}


class Observation(Model):
    """All that was seen of one attempt, which its assertions are checked against. What is unknown is None."""

    source: Source = Source.UNSPECIFIED
    output: str | None = None
    stderr: str | None = None
    log: str | None = Field(default=None, exclude_if=lambda it: it is None)
    """The end of what it printed, if its entry says that this is a log. It is not graded."""
    exit_code: int | None = None
    answer: Answer | None = None
    tool_calls: tuple[ToolCall, ...] | None = None
    mcp_calls: tuple[ToolCall, ...] | None = None
    """Calls of `kubectl` and `answer` over MCP. What they did is in `tool_calls` and `answer`, and is graded there."""
    model_calls: tuple[ModelCall, ...] | None = None
    judgements: tuple[Judgement, ...] | None = None
    latency_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cluster: ClusterEvidence | None = None
    claim: ClaimEvidence | None = None
    peer: PeerEvidence | None = None
    holes: Holes | None = Field(default=None, exclude_if=lambda it: it is None)
