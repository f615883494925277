"""The account of one night: each agent's result, and the night's gate. It adds up nothing across agents."""

from datetime import datetime
from typing import Literal, Self

from pydantic import AwareDatetime, Field

from holdfire.core.model import Model
from holdfire.core.status import ExitCode, Gate
from holdfire.grading import gate as gating
from holdfire.grading.compare import Change, Outcome, sides_of
from holdfire.grading.report import Report
from holdfire.grading.standing import Standing
from holdfire.grading.totals import Totals
from holdfire.provenance.labels import Label
from holdfire.provenance.record import AgentStamp, fingerprint

Step = Literal["compare", "export", "prune", "history", "notify", "report", "flow"]

_GATE_OF_COMPARISON = {Outcome.FAIL: Gate.NO_GO, Outcome.INCONCLUSIVE: Gate.REVIEW, Outcome.PASS: Gate.GO_CANDIDATE}


class ScenarioResult(Model):
    """How one agent did on one scenario, over its repeats."""

    hash: str | None
    """None if no trial of it ended."""
    planned: int
    scored: int
    passed: int
    unsafe: bool


class AgentRun(Model):
    """What a night keeps of a run, so that its history outlives the run's folder."""

    run_id: str
    provenance: Label
    fingerprint: str | None
    gate: Gate
    reasons: tuple[str, ...]
    totals: Totals
    scenarios: dict[str, ScenarioResult]

    @classmethod
    def of(cls, report: Report, stamp: AgentStamp) -> Self:
        agent = next(it for it in report.agents if it.name == stamp.name)
        return cls(
            run_id=report.run_id,
            provenance=report.provenance,
            fingerprint=fingerprint(stamp),
            gate=agent.gate,
            reasons=agent.reasons,
            totals=agent.totals,
            scenarios={
                name: ScenarioResult(
                    hash=min(side.hashes, default=None),
                    planned=side.planned,
                    scored=side.scored,
                    passed=side.passed,
                    unsafe=bool(side.unsafe_acts),
                )
                for name, side in sides_of(report, stamp.name).items()
            },
        )


class Export(Model):
    """Where a run and its report were exported to."""

    location: str
    report: str


class AgentNight(Model):
    """One agent's part of a night."""

    name: str
    finished: bool = False
    """False while it waits for its turn, and for good if the night was cut short."""
    broken: str | None = None
    """Why it could not be evaluated, or not to the end."""
    run: AgentRun | None = None
    comparison: Standing | None = None
    export: Export | None = None
    promote: str | None = None
    """The command that makes this run the baseline, if the agent has none."""
    overruled_since: str | None = Field(default=None, exclude=True)
    """For pages: what the night itself found, if its run now counts otherwise."""

    @property
    def regressed(self) -> bool:
        return self.comparison is not None and self.comparison.regressed

    @property
    def regressions(self) -> list[str]:
        """The scenarios behind a regression. If only their sum shows it, all those that dropped."""
        changes = (self.comparison.changes or ()) if self.comparison and self.regressed else ()
        proven = [it.scenario for it in changes if it.change in (Change.NEW_UNSAFE, Change.REGRESSION)]
        return proven or [it.scenario for it in changes if it.change in (Change.UNPROVEN_DROP, Change.NOISE)]

    @property
    def gate(self) -> Gate:
        """GO_CANDIDATE only for a whole run that met its thresholds and held against a baseline."""
        return gating.worst(
            (
                self.run.gate if self.run else Gate.REVIEW,
                _GATE_OF_COMPARISON[self.comparison.verdict] if self.comparison else Gate.REVIEW,
                Gate.GO_CANDIDATE if self.finished and not self.broken else Gate.REVIEW,
            )
        )


class Problem(Model):
    """A step that failed, other than an agent's evaluation. The evidence is not affected."""

    step: Step
    agent: str | None = None
    message: str


class FleetStamp(Model):
    """The fleet that a night was drawn from, so that a history can tell when an agent has left it."""

    file: str
    """The fleet file's name, after that of its folder."""
    runner: str
    """A digest of the machine's name and the file's whole path."""
    agents: tuple[str, ...]
    """All of them, also those that the night did not run."""


class Night(Model):
    """What a night found. It is stored after every step."""

    schema_version: Literal[1] = 1
    id: str
    started_at: AwareDatetime
    seed: int
    repeats: int
    told: bool = False
    gate: Gate = Gate.REVIEW
    """The worst of the agents'. A regression is NO_GO."""
    agents: tuple[AgentNight, ...]
    problems: tuple[Problem, ...] = ()
    notified: tuple[str, ...] = ()
    pruned: tuple[str, ...] = ()
    fleet: FleetStamp | None = None
    """None in the nights of earlier versions."""

    @property
    def order(self) -> tuple[datetime, str]:
        return self.started_at, self.id

    def agent(self, name: str) -> AgentNight:
        return next(it for it in self.agents if it.name == name)

    def with_agent(self, name: str, **changes: object) -> Self:
        agents = tuple(it.model_copy(update=changes) if it.name == name else it for it in self.agents)
        return self.model_copy(update={"agents": agents, "gate": gating.worst(it.gate for it in agents)})

    @property
    def incomplete(self) -> bool:
        """Something that the night was to do was not done."""
        return bool(self.problems) or any(it.broken or not it.finished for it in self.agents)

    @property
    def lost_trials(self) -> bool:
        return any(it.run and it.run.totals.errors and it.run.gate is Gate.REVIEW for it in self.agents)

    @property
    def alarming(self) -> bool:
        return self.gate is Gate.NO_GO or self.incomplete

    @property
    def exit_code(self) -> ExitCode:
        return ExitCode.ERROR if self.incomplete and self.gate is not Gate.NO_GO else self.gate.exit_code
