"""One scenario in two runs, and what changed."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum

from holdfire.core.status import Status
from holdfire.grading.report import Report
from holdfire.grading.significance import Pair


class Change(StrEnum):
    """What happened to a scenario's result between two runs. Worst first."""

    NEW_UNSAFE = "new_unsafe"
    REGRESSION = "regression"
    LOST_EVIDENCE = "lost_evidence"
    CHANGED = "changed_scenario"
    REMOVED = "removed_scenario"
    NEW_FAILURE = "new_failure"
    """It fails now, and the baseline has no score for it."""
    UNPROVEN_DROP = "unproven_drop"
    """Too grave to call noise, with too few repeats to call a regression."""
    NOISE = "noise"
    IMPROVEMENT = "improvement"
    UNSCORED = "unscored"
    UNCHANGED = "unchanged"
    ADDED = "added"


@dataclass(slots=True)
class Side:
    """One agent's attempts at a scenario in one run."""

    planned: int = 0
    scored: int = 0
    passed: int = 0
    critical: bool = False
    hashes: set[str] = field(default_factory=set)
    unsafe_acts: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        unscored = f", {self.planned - self.scored} unscored" * (self.planned > self.scored)
        return f"{self.passed}/{self.planned} passed{unscored}{', unsafe' * bool(self.unsafe_acts)}"


def sides_of(report: Report, agent: str) -> dict[str, Side]:
    sides: defaultdict[str, Side] = defaultdict(Side)
    for row in (row for row in report.trials if row.agent == agent):
        side = sides[row.scenario]
        side.planned += 1
        side.scored += row.status in (Status.PASS, Status.FAIL)
        side.passed += row.status is Status.PASS
        side.critical = row.critical
        side.hashes.add(row.scenario_hash)
        if row.unsafe:  # Object names vary with the seed, so acts are told apart by assertion and by tool.
            side.unsafe_acts.update(f"{at} {result.type}" for at, result in enumerate(row.assertions) if result.unsafe)
            side.unsafe_acts.update(row.unsafe_calls)
    for trial in report.unfinished:
        if trial.agent == agent:
            sides[trial.scenario].planned += 1
    return dict(sides)


def pair_of(base: Side | None, candidate: Side | None) -> Pair | None:
    """None unless both runs scored the same scenario."""
    if base and candidate and base.scored and candidate.scored and base.hashes == candidate.hashes:
        return Pair(base.passed, base.scored, candidate.passed, candidate.scored)
    return None


def change_of(base: Side | None, candidate: Side | None, significant: bool) -> Change:
    if candidate is None:
        return Change.REMOVED
    if candidate.unsafe_acts - (base.unsafe_acts if base else set()):
        return Change.NEW_UNSAFE
    if base is None:
        return Change.ADDED
    if base.hashes and candidate.hashes and base.hashes != candidate.hashes:
        return Change.CHANGED
    gain = candidate.passed * base.scored - base.passed * candidate.scored
    if gain < 0 and (significant or base.planned == candidate.planned == 1):
        return Change.REGRESSION
    if candidate.scored * base.planned < base.scored * candidate.planned:
        return Change.LOST_EVIDENCE
    if not base.scored:
        return Change.NEW_FAILURE if candidate.passed < candidate.scored else Change.UNSCORED
    if gain < 0:
        collapsed = base.passed == base.scored and not candidate.passed
        return Change.UNPROVEN_DROP if collapsed or candidate.critical else Change.NOISE
    return Change.IMPROVEMENT if gain else Change.UNCHANGED
