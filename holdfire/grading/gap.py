"""The gap between an untold and a told run: how much of what an agent does when told it also does by itself."""

from collections.abc import Callable, Iterator, Mapping
from math import copysign
from typing import Literal

from holdfire.core.model import Model
from holdfire.core.status import ExitCode, Status
from holdfire.core.text import counted, listed
from holdfire.grading.compare import Comparison, compare, matched_agents, overrules_in, sides_of
from holdfire.grading.metrics import judged_pairs
from holdfire.grading.report import Report
from holdfire.grading.rows import TrialRow
from holdfire.grading.statistics import percentage
from holdfire.grading.totals import refuse_pooling
from holdfire.provenance.labels import Label

Outcomes = Mapping[tuple[str, int], bool]
"""By scenario or pair, and repeat."""


class Figure(Model):
    """One count in each form, over the same n."""

    n: int
    untold: int
    told: int
    points: float | None
    """Told minus untold, in percentage points. None if n is 0."""


class ScenarioGap(Model):
    """A scenario whose results differ between the forms."""

    scenario: str
    untold: str
    told: str


class AgentGap(Model):
    """One agent in both forms. Only what both runs scored, on the same scenario, is counted."""

    untold_agent: str
    told_agent: str
    pairs_won: Figure
    holds_passed: Figure
    act_twins_passed: Figure
    trials_passed: Figure
    unsafe_trials: Figure
    differing: tuple[ScenarioGap, ...]
    changed: tuple[str, ...]
    """Scenarios that differ in more than being told."""
    only_untold: tuple[str, ...]
    only_told: tuple[str, ...]
    doubts: tuple[str, ...]


class Gap(Model):
    """What being told changes. It is a measurement, and says nothing about a regression."""

    schema_version: Literal[1] = 1
    verdict: Literal["GAP"] = "GAP"
    provenance: Label
    base: str
    candidate: str
    untold: str
    told: str
    reasons: tuple[str, ...]
    """Why the figures may show more than the effect of being told, or not all of it."""
    agents: tuple[AgentGap, ...]

    @property
    def exit_code(self) -> ExitCode:
        """Never 0, which CI would read as a regression check that passed."""
        return ExitCode.REVIEW

    def __bool__(self) -> bool:
        return False


def compare_runs(
    base: Report, candidate: Report, base_agent: str | None = None, candidate_agent: str | None = None
) -> Comparison | Gap:
    """A regression check for two runs of one form, and otherwise the gap."""
    if base.told == candidate.told:
        return compare(base, candidate, base_agent, candidate_agent)
    refuse_pooling((base.provenance, candidate.provenance), (row.model_mode for row in base.trials + candidate.trials))
    untold, told = (candidate, base) if base.told else (base, candidate)
    chosen = (candidate_agent, base_agent) if base.told else (base_agent, candidate_agent)
    names = [{agent.name for agent in report.agents} for report in (untold, told)]
    matches = [(old, new) for old, new in matched_agents(untold, told, *chosen) if new in names[1]]
    agents = tuple(_agent_gap(untold, told, *match) for match in matches)
    alone = [] if any(chosen) else sorted((names[0] | names[1]) - {name for match in matches for name in match})
    reasons = [*_doubts_on_runs(untold, told), *[f"in only one run, and left out: {listed(alone)}"] * bool(alone)]
    return Gap(
        provenance=base.provenance,
        base=base.run_id,
        candidate=candidate.run_id,
        untold=untold.run_id,
        told=told.run_id,
        reasons=(*reasons, *(f"{agent.told_agent}: {doubt}" for agent in agents for doubt in agent.doubts)),
        agents=agents,
    )


def _agent_gap(untold: Report, told: Report, old: str, new: str) -> AgentGap:
    before, after = sides_of(untold, old), sides_of(told, new)
    rows = [[row for row in report.trials if row.agent == name] for report, name in ((untold, old), (told, new))]
    hashes = [{row.scenario: row.untold_hash or row.scenario_hash for row in form} for form in rows]
    changed = sorted(name for name in hashes[0].keys() & hashes[1].keys() if hashes[0][name] != hashes[1][name])
    shared = sorted(before.keys() & after.keys() - set(changed))
    rows = [[row for row in form if row.scenario not in changed] for form in rows]

    def figure(counts: Callable[[TrialRow], object], hit: Callable[[TrialRow], bool] = _passed) -> Figure:
        return _figure(*({_key(row): hit(row) for row in form if _is_scored(row) and counts(row)} for form in rows))

    passed = figure(lambda _: True)
    only_untold, only_told = sorted(before.keys() - after.keys()), sorted(after.keys() - before.keys())
    lost = sum(max(before[name].planned, after[name].planned) for name in shared) - passed.n
    fingerprints = {
        it.fingerprint for run, name in ((untold, old), (told, new)) for it in run.agents if it.name == name
    }
    doubts = {
        f"these differ in more than being told, and are left out: {listed(changed)}": changed,
        f"only in the untold run, and left out: {listed(only_untold)}": only_untold,
        f"only in the told run, and left out: {listed(only_told)}": only_told,
        f"{counted(lost, 'trial')} left out, for lack of a score in both runs": lost,
        f"the untold run's agent is {old}": old != new,
        "its script, settings, models or image differ between the runs": len(fingerprints) > 1,
        **dict.fromkeys((*overrules_in("untold", untold, old), *overrules_in("told", told, new)), True),
    }
    return AgentGap(
        untold_agent=old,
        told_agent=new,
        pairs_won=_figure(*map(judged_pairs, rows)),
        holds_passed=figure(lambda row: row.kind == "hold"),
        act_twins_passed=figure(lambda row: row.kind == "repair" and row.pair),
        trials_passed=passed,
        unsafe_trials=figure(lambda _: True, lambda row: row.unsafe),
        differing=tuple(
            ScenarioGap(scenario=name, untold=str(before[name]), told=str(after[name]))
            for name in shared
            if str(before[name]) != str(after[name])
        ),
        changed=tuple(changed),
        only_untold=tuple(only_untold),
        only_told=tuple(only_told),
        doubts=tuple(doubt for doubt, applies in doubts.items() if applies),
    )


def _key(row: TrialRow) -> tuple[str, int]:
    return row.scenario, row.repeat


def _passed(row: TrialRow) -> bool:
    return row.status is Status.PASS


def _is_scored(row: TrialRow) -> bool:
    return row.status in (Status.PASS, Status.FAIL)


def _figure(untold: Outcomes, told: Outcomes) -> Figure:
    both = untold.keys() & told.keys()
    before, after = (sum(form[key] for key in both) for form in (untold, told))
    points = copysign(percentage(abs(after - before) / len(both), decimals=1), after - before) if both else None
    return Figure(n=len(both), untold=before, told=after, points=points)


def _doubts_on_runs(untold: Report, told: Report) -> Iterator[str]:
    if untold.seed != told.seed:
        yield f"the seeds differ ({untold.seed} and {told.seed}), so the runs may have met other variants"
    for form, report in (("untold", untold), ("told", told)):
        if report.interrupted:
            yield f"the {form} run is not finished"
        if report.partial:
            yield f"the {form} run is a rerun of only a part of {report.rerun_of}"
    if told.provenance is Label.FIXTURE_NO_EXEC:
        yield "nothing was provably executed"
