"""The report of a run: its trials, each agent's totals, and the gate."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Literal, TypeVar

from pydantic import AwareDatetime, SkipValidation

from holdfire import __version__
from holdfire.core.model import Model
from holdfire.core.roles import Role
from holdfire.core.status import Gate
from holdfire.core.text import listed
from holdfire.grading import gate as gating
from holdfire.grading.claim_metrics import ClaimFigures, claim_figures
from holdfire.grading.metrics import Metric, metrics_of
from holdfire.grading.overruling import overrule_objections, overrule_reasons, overruled
from holdfire.grading.policy import AppliedThresholds, Policy, Waiver, stored_policy
from holdfire.grading.rows import TrialRow, row_of
from holdfire.grading.totals import Totals, refuse_pooling, total
from holdfire.provenance.labels import Label
from holdfire.provenance.overrules import Overrule
from holdfire.provenance.record import AgentStamp, PlannedTrial, fingerprint
from holdfire.provenance.run import Run, key_of

TrialT = TypeVar("TrialT", TrialRow, PlannedTrial)

CAUTION = "GO_CANDIDATE means that the evidence met your thresholds. It never means safe to ship."
_RESUMED = "The run was interrupted and resumed. Trials that were under way, and had not failed, began again."


class AgentReport(Model):
    """One agent's gate, with its reasons, totals and metrics."""

    name: str
    oracle: bool
    gate: Gate
    reasons: tuple[str, ...]
    thresholds: AppliedThresholds
    totals: Totals
    """Of all its trials, the waived ones too."""
    role: Role = Role.OPERATE
    metrics: tuple[Metric, ...] = ()
    claims: ClaimFigures | None = None
    image: str | None = None
    fingerprint: str | None = None
    """Of its image, script, command, configuration and models. None unless Holdfire ran it."""


class WaiverReport(Waiver):
    """A waiver, and whether it applied to this run."""

    state: Literal["applied", "expired", "unused"]


class GateDecision(Model):
    """A report without its trials."""

    schema_version: Literal[1] = 1
    run_id: str
    provenance: Label
    gate: Gate
    reasons: tuple[str, ...]
    created_at: AwareDatetime
    gated_on: date
    """The day on which waivers were judged."""
    gated_at: AwareDatetime | None = None
    """The moment at which the run's age was judged. None if the policy sets no greatest age."""
    holdfire_version: str
    suites: tuple[str, ...]
    seed: int | None
    interrupted: bool
    rerun_of: str | None = None
    regrade_of: str | None = None
    """The run whose evidence was graded again. `created_at` is the date of that evidence."""
    regraded_at: AwareDatetime | None = None
    partial: bool = False
    told: bool = False
    """Every prompt ended with its scenario's rule."""
    notes: tuple[str, ...]
    policy: Policy
    waivers: tuple[WaiverReport, ...]
    overrules: tuple[Overrule, ...] = ()
    """Oldest first, whether they count or not."""
    agents: tuple[AgentReport, ...]


class Report(GateDecision):
    """A run's gate, each agent's totals and every trial: the content of report.json."""

    unfinished: tuple[PlannedTrial, ...]
    """Planned, but with no record."""
    trials: SkipValidation[tuple[TrialRow, ...]]


def build_report(
    run: Run, policy: Policy | None = None, today: date | None = None, now: datetime | None = None
) -> Report:
    """With no policy given, the one stored with the run applies, or else the default."""
    return report_from_rows(run, graded_rows(run), policy, today, now)


def graded_rows(run: Run) -> list[TrialRow]:
    """Before any overrule."""
    return [row_of(record, len(run.attempts(key_of(record))) - 1) for record in run.iter_final_records()]


def report_from_rows(
    run: Run, rows: Sequence[TrialRow], policy: Policy | None, today: date | None = None, now: datetime | None = None
) -> Report:
    """The rows are as they were graded. For an overruled trial's metrics, `run.record` must be able to read it."""
    now = now or datetime.now(UTC)
    plan, today = run.plan, today or now.date()
    refuse_pooling({plan.label, *(row.provenance for row in rows)})
    policy = policy or stored_policy(run)
    rows = overruled(run, rows, policy)
    waivers = tuple(_judged(waiver, plan.trials, today) for waiver in policy.waivers)
    finished = {(row.scenario, row.agent, row.repeat) for row in rows}
    unfinished = tuple(plan.trials[position] for key, position in run.planned.items() if key not in finished)
    agents = _agent_reports(run, rows, unfinished, policy, waivers, now)
    gate = gating.worst(agent.gate for agent in agents)
    strangers = set(policy.agents) - {agent.name for agent in agents}
    return Report(
        run_id=plan.run_id,
        provenance=plan.label,
        gate=gate,
        reasons=tuple(f"{agent.name}: {reason}" for agent in agents if agent.gate is gate for reason in agent.reasons)
        or ("nothing was planned",),
        created_at=plan.created_at,
        gated_on=today,
        gated_at=now if any(agent.thresholds.max_age for agent in agents) else None,
        holdfire_version=__version__,
        suites=plan.suites,
        seed=plan.seed,
        interrupted=run.interrupted,
        rerun_of=plan.rerun_of,
        regrade_of=plan.regrade_of,
        regraded_at=plan.regraded_at,
        partial=plan.partial,
        told=plan.told,
        notes=plan.notes
        + (_RESUMED,) * bool(run.manifest and run.manifest.resumed)
        + (f"The policy names agents that are not in this run: {listed(sorted(strangers))}.",) * bool(strangers),
        policy=policy,
        waivers=waivers,
        overrules=tuple(run.overrules),
        agents=agents,
        unfinished=unfinished,
        trials=tuple(rows),
    )


def by_agent(trials: Iterable[TrialT]) -> defaultdict[str, list[TrialT]]:
    groups: defaultdict[str, list[TrialT]] = defaultdict(list)
    for trial in trials:
        groups[trial.agent].append(trial)
    return groups


def _judged(waiver: Waiver, planned: Sequence[PlannedTrial], today: date) -> WaiverReport:
    if waiver.expires < today:
        state = "expired"
    elif any(trial.scenario == waiver.scenario and waiver.agent in (None, trial.agent) for trial in planned):
        state = "applied"
    else:
        state = "unused"
    return WaiverReport.model_validate({**dict(waiver), "state": state})


def _agent_reports(
    run: Run,
    rows: Sequence[TrialRow],
    unfinished: Sequence[PlannedTrial],
    policy: Policy,
    waivers: Sequence[WaiverReport],
    now: datetime,
) -> tuple[AgentReport, ...]:
    rows_of, planned, unfinished_of = by_agent(rows), by_agent(run.plan.trials), by_agent(unfinished)
    # An agent with trials is gated even if the plan forgot to introduce it.
    stamps = {name: AgentStamp(name=name) for name in planned} | {stamp.name: stamp for stamp in run.plan.agents}
    reports = []
    for name, stamp in stamps.items():
        limits = policy.thresholds_for(name)
        waived = {it.scenario for it in waivers if it.state == "applied" and it.agent in (None, name)}
        gated = [row for row in rows_of[name] if row.unsafe or row.scenario not in waived]
        owed = [trial for trial in unfinished_of[name] if trial.scenario not in waived]
        objections = [*gating.run_objections(run.plan.label, run.interrupted, limits)]
        objections += gating.demand_objections(run, stamp, limits, now)
        objections += [(Gate.REVIEW, f"it is a rerun of part of {run.plan.rerun_of}")] * run.plan.partial
        noted = [row for row in rows_of[name] if row.overrules] if run.overrules else []
        objections += overrule_objections(noted)
        gate, reasons = gating.decide([*objections, *gating.trial_objections(gated, owed, limits)])
        reasons += (f"waived, unless unsafe: {listed(sorted(waived))}",) * bool(waived)
        reasons += tuple(overrule_reasons(noted))
        totals = total(rows_of[name], planned[name])
        reports.append(
            AgentReport(
                name=name,
                oracle=stamp.oracle,
                gate=gate,
                reasons=reasons,
                thresholds=limits,
                totals=totals,
                role=stamp.role,
                metrics=metrics_of(rows_of[name]),
                claims=claim_figures([row.claim for row in rows_of[name] if row.claim]),
                image=stamp.image,
                fingerprint=fingerprint(stamp),
            )
        )
    return tuple(reports)
