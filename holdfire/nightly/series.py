"""Each agent's results over the nights, and the scenarios that trouble it."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from holdfire.nightly.account import AgentNight, AgentRun, Night, ScenarioResult
from holdfire.provenance.labels import Label


@dataclass(frozen=True)
class Point:
    """One agent's result on one night."""

    night: Night
    agent: AgentNight


@dataclass(frozen=True)
class Flaky:
    """A scenario that an agent both passes and fails."""

    scenario: str
    passed: int
    scored: int
    mixed_nights: int
    """Nights on which some repeats passed and some failed."""
    flips: int
    """From passing every repeat to failing every one, or back."""


@dataclass
class Series:
    """One agent's nights under one label, told or untold."""

    agent: str
    label: Label | None
    """None for an agent that never got as far as a run."""
    points: list[Point] = field(default_factory=list)
    """Oldest first."""
    told: bool = False
    retired: bool = False
    """The agent has left its fleet."""

    @property
    def runs(self) -> list[AgentRun]:
        return [point.agent.run for point in self.points if point.agent.run]

    @property
    def costs(self) -> list[float]:
        """Of the nights whose cost is known."""
        return [run.totals.cost_usd for run in self.runs if run.totals.cost_usd is not None]

    @property
    def cost_usd(self) -> float | None:
        return math.fsum(self.costs) if self.costs else None

    @property
    def troubled(self) -> list[str]:
        """The scenarios that did not pass every time, those that did worst lately first."""
        misses = [{name: it.planned - it.passed for name, it in run.scenarios.items()} for run in reversed(self.runs)]
        names = sorted({name for night in misses for name, count in night.items() if count})
        return sorted(names, key=lambda name: [-night.get(name, 0) for night in misses])

    def last_miss(self, scenario: str) -> Point:
        """The latest night on which one of the troubled scenarios did not always pass."""
        results = ((it, it.agent.run.scenarios.get(scenario)) for it in reversed(self.points) if it.agent.run)
        return next(point for point, result in results if result and result.passed < result.planned)

    @property
    def flaky(self) -> list[Flaky]:
        """Results that differ though the agent and the scenario are the same. One lasting change is not flakiness."""
        alike: defaultdict[str, defaultdict[object, list[ScenarioResult]]] = defaultdict(lambda: defaultdict(list))
        for run in self.runs:
            for name, result in run.scenarios.items():
                if result.scored:
                    alike[name][run.fingerprint, result.hash].append(result)
        found = [it for name, groups in alike.items() if (it := _flakiness(name, groups.values()))]
        return sorted(found, key=lambda it: (-it.mixed_nights - it.flips, it.scenario))


def _flakiness(scenario: str, groups: Iterable[list[ScenarioResult]]) -> Flaky | None:
    passed = scored = mixed_nights = flips = 0
    for results in groups:
        unanimous = [bool(it.passed) for it in results if it.passed in (0, it.scored)]
        mixed, turns = len(results) - len(unanimous), sum(old != new for old, new in pairwise(unanimous))
        if mixed or turns > 1:
            passed, scored = passed + sum(it.passed for it in results), scored + sum(it.scored for it in results)
            mixed_nights, flips = mixed_nights + mixed, flips + turns
    return Flaky(scenario, passed, scored, mixed_nights, flips) if scored else None


def series_of(nights: Iterable[Night], retired: Container[str] = ()) -> list[Series]:
    """A night on which an agent had no run has no label. It is a gap in the series that the agent was last in."""
    points = [Point(night, agent) for night in sorted(nights, key=lambda it: it.order) for agent in night.agents]
    labels = {(it.agent.name, it.night.told): it.agent.run.provenance for it in reversed(points) if it.agent.run}
    found: dict[tuple[str, Label | None, bool], Series] = {}
    for point in points:
        name, told = point.agent.name, point.night.told
        if point.agent.run:
            labels[name, told] = point.agent.run.provenance
        label = labels.get((name, told))
        found.setdefault((name, label, told), Series(name, label, told=told, retired=name in retired)).points.append(
            point
        )
    return sorted(found.values(), key=lambda it: (it.retired, it.agent, it.label or "", it.told))
