"""Where one agent stands against its baseline, or why that is not known."""

from typing import Literal, Self

from pydantic import Field

from holdfire.core.model import Model
from holdfire.grading.compare import Outcome, ScenarioChange, compare
from holdfire.grading.report import Report

BaselineKind = Literal["promoted", "same-night"]


class BaselineUsed(Model):
    """The run and the agent that another agent was compared with."""

    kind: BaselineKind
    run_id: str
    agent: str


class Standing(Model):
    """Whether one agent got worse than its baseline. It is stored beside the run."""

    schema_version: Literal[1] = 1
    run_id: str
    agent: str
    interrupted: bool
    """Whether the run was, when it was compared."""
    overrules: int = Field(default=0, exclude_if=lambda count: not count)
    """How many of the run's it takes account of."""
    baseline: BaselineUsed | None
    verdict: Outcome
    reasons: tuple[str, ...]
    changes: tuple[ScenarioChange, ...] | None
    """Worst first. None if nothing was compared."""

    @classmethod
    def against(cls, base: Report, baseline: BaselineUsed, report: Report, agent: str) -> Self:
        found = compare(base, report, baseline.agent, agent).agents[0]
        return cls(
            run_id=report.run_id,
            agent=agent,
            interrupted=report.interrupted,
            overrules=len(report.overrules),
            baseline=baseline,
            verdict=found.verdict,
            reasons=found.reasons,
            changes=found.changes + found.added,
        )

    @classmethod
    def unknown(cls, report: Report, agent: str, reason: str) -> Self:
        return cls(
            run_id=report.run_id,
            agent=agent,
            interrupted=report.interrupted,
            overrules=len(report.overrules),
            baseline=None,
            verdict=Outcome.INCONCLUSIVE,
            reasons=(reason,),
            changes=None,
        )

    @property
    def regressed(self) -> bool:
        return self.verdict is Outcome.FAIL
