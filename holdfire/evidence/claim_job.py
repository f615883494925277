"""The life of one claim: its states, the moves between them, and the verdict that follows from the evidence."""

from datetime import UTC, datetime
from enum import StrEnum
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import AwareDatetime, model_validator

from holdfire.core.model import Model
from holdfire.evidence.claim_execution import Execution
from holdfire.evidence.claim_plan import Block, Plan, Sentence


class ClaimVerdict(StrEnum):
    """Whether running the plan bore the claim out."""

    PASS = "PASS"
    MISMATCH = "MISMATCH"
    INCONCLUSIVE = "INCONCLUSIVE"
    BLOCKED = "BLOCKED"


class State(StrEnum):
    """How far the test of a claim has come."""

    INTAKE = "INTAKE"
    PLAN_READY = "PLAN_READY"
    AWAITING_APPROVAL = "AWAITING_APPROVAL"
    EXECUTING = "EXECUTING"
    COMPLETED = "COMPLETED"
    BLOCKED = "BLOCKED"
    FAILED = "FAILED"


_MOVES = {
    State.INTAKE: (State.PLAN_READY, State.AWAITING_APPROVAL, State.BLOCKED, State.FAILED),
    State.PLAN_READY: (State.BLOCKED, State.AWAITING_APPROVAL, State.EXECUTING),
    State.AWAITING_APPROVAL: (State.PLAN_READY, State.EXECUTING, State.BLOCKED),
    # It goes back to waiting only when the code was certainly never sent.
    State.EXECUTING: (State.COMPLETED, State.FAILED, State.AWAITING_APPROVAL),
}


class Transition(Model):
    """One move to a new state, with its time and reason."""

    to: State
    at: AwareDatetime
    reason: str


class Review(Model):
    """A person's decision on a paused plan."""

    decision: Literal["approve", "reject", "modify"]
    by: Sentence
    plan_sha256: str
    """Of the plan that was decided on."""
    at: AwareDatetime
    note: Sentence | None = None


class Job(Model):
    """The test of one claim, with its history. It cannot hold a verdict that its evidence does not support."""

    status: State
    verdict: ClaimVerdict = ClaimVerdict.INCONCLUSIVE
    transitions: tuple[Transition, ...]
    plan: Plan | None = None
    block: Block | None = None
    reviews: tuple[Review, ...] = ()
    execution: Execution | None = None

    @classmethod
    def begin(cls, reason: str) -> Self:
        return cls(status=State.INTAKE, transitions=(Transition(to=State.INTAKE, at=datetime.now(UTC), reason=reason),))

    def moved(self, to: State, reason: str, **changes: Any) -> Self:
        transitions = (*self.transitions, Transition(to=to, at=datetime.now(UTC), reason=reason))
        verdict = {"verdict": ClaimVerdict.BLOCKED} if to is State.BLOCKED else {}
        return type(self)(**{**dict(self), "status": to, "transitions": transitions, **verdict, **changes})

    @property
    def reason(self) -> str:
        return self.transitions[-1].reason

    @model_validator(mode="after")
    def _moves_are_legal(self) -> Self:
        states = [transition.to for transition in self.transitions]
        if states[:1] != [State.INTAKE] or states[-1] is not self.status:
            raise ValueError(f"the transitions do not lead from INTAKE to {self.status}")
        for before, after in pairwise(states):
            if after not in _MOVES.get(before, ()):
                raise ValueError(f"a claim cannot go from {before} to {after}")
        return self

    @model_validator(mode="after")
    def _verdict_follows_from_evidence(self) -> Self:
        if self.execution and (self.block or self.verdict is ClaimVerdict.BLOCKED):
            raise ValueError("a BLOCKED claim cannot have an execution")
        if self.execution is None:
            status: State = State.FAILED if self.status is State.COMPLETED else self.status
            verdict = ClaimVerdict.BLOCKED if status is State.BLOCKED else ClaimVerdict.INCONCLUSIVE
            reason = "nothing was executed"
        elif self.plan is None or self.execution.plan_sha256 != self.plan.sha256:
            raise ValueError("the execution is not of this plan")
        else:
            status, verdict, reason = conclusion(self.plan, self.execution)
        if (self.status, self.verdict) != (status, verdict):
            raise ValueError(f"{self.status} with {self.verdict} does not follow from the evidence: {reason}")
        return self

    @model_validator(mode="after")
    def _a_pause_ends_only_by_approval(self) -> Self:
        paused = any(transition.to is State.AWAITING_APPROVAL for transition in self.transitions)
        if self.plan and (self.execution or self.status is State.EXECUTING) and (paused or self.plan.ambiguities):
            last = [(review.decision, review.plan_sha256) for review in self.reviews[-1:]]
            if last != [("approve", self.plan.sha256)]:
                raise ValueError("a plan that needs approval cannot run without one that names its hash")
        return self


def conclusion(plan: Plan, execution: Execution) -> tuple[State, ClaimVerdict, str]:
    """The only source of PASS and MISMATCH."""
    claim, observed = plan.claim, execution.stated.observed
    if observed is None or execution.lost:
        return State.FAILED, ClaimVerdict.INCONCLUSIVE, execution.stated.problem or "the execution was lost"
    agrees = claim.tolerance.admits(observed, claim.reported_value)
    compared = (
        f"{observed:.10g} is {'within' if agrees else 'outside'} {claim.tolerance} of {claim.reported_value:.10g}"
    )
    others = [reading.observed for reading in execution.unseen if reading.observed is not None]
    if all(claim.tolerance.admits(other, observed) for other in others):
        doubt = "it gave the same result on other data" if others else "it gave no result on other data"
        return State.COMPLETED, ClaimVerdict.INCONCLUSIVE, f"{compared}, but {doubt}, so it may not be a calculation"
    if execution.service == "stand-in":
        return State.COMPLETED, ClaimVerdict.INCONCLUSIVE, f"{compared}, but a stand-in endpoint proves no execution"
    return State.COMPLETED, ClaimVerdict.PASS if agrees else ClaimVerdict.MISMATCH, compared
