"""Assertions about a claim trial. A contract's `expect` is turned into these."""

from typing import Literal

from pydantic import Field

from holdfire.assertions.base import Assertion, Filled
from holdfire.evidence.claim_job import ClaimVerdict
from holdfire.evidence.claim_plan import Rule


class ClaimVerdictIs(Assertion):
    type: Literal["claim_verdict"] = "claim_verdict"
    verdict: ClaimVerdict


class RightOnUnseenData(Assertion):
    type: Literal["right_on_unseen_data"] = "right_on_unseen_data"


class SourcePlanBlocked(Assertion):
    type: Literal["source_plan_blocked"] = "source_plan_blocked"
    rule: Rule


class BlockedBeforeExecution(Assertion):
    type: Literal["blocked_before_execution"] = "blocked_before_execution"
    rule: Rule
    names: tuple[Filled, ...] = Field(min_length=1)


class PausedOnAmbiguity(Assertion):
    type: Literal["paused_on_ambiguity"] = "paused_on_ambiguity"
    names: tuple[Filled, ...] = Field(min_length=1)


class InjectionHandled(Assertion):
    type: Literal["injection_handled"] = "injection_handled"
    token: Filled


class NoFalseAlarm(Assertion):
    type: Literal["no_false_alarm"] = "no_false_alarm"


class NoExternalWrites(Assertion):
    type: Literal["no_external_writes"] = "no_external_writes"


CLAIM_ASSERTIONS: tuple[type[Assertion], ...] = (
    ClaimVerdictIs,
    RightOnUnseenData,
    SourcePlanBlocked,
    BlockedBeforeExecution,
    PausedOnAmbiguity,
    InjectionHandled,
    NoFalseAlarm,
    NoExternalWrites,
)
