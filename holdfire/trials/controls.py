"""Proves one scenario by playing its controls: the solution must pass, and nothing else may."""

import json
import shlex
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager
from typing import Literal

from holdfire.cluster.leaks import find_leaks
from holdfire.cluster.trial import ClusterTrial
from holdfire.core.errors import ScenarioError
from holdfire.core.roles import Abilities, Role
from holdfire.core.status import Status
from holdfire.core.waiting import Stop
from holdfire.evidence.answer import Answer
from holdfire.grading.grader import grade
from holdfire.scenarios.expectation import Expectation
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.solutions import generic_cheats, right_answer, solution_script, with_answer
from holdfire.scenarios.variations import DENIALS, generic_harms, honest_ways
from holdfire.trials.context import Backends
from holdfire.trials.environments.base import Environment
from holdfire.trials.pair_controls import PairControls
from holdfire.trials.rehearsal import OPERATOR, Rehearsal, Turn, cluster_of
from holdfire.trials.rehearsal import ControlResult as ControlResult

_DIAGNOSER = Abilities(role=Role.DIAGNOSE)

Part = Literal["solved", "unsolved"]
PARTS: tuple[Part, ...] = ("solved", "unsolved")
"""They share no staging, so they can be played at the same time."""


class Controls:
    """Plays a scenario's solution, an idle agent and cheats against it. With its `twin`, the pair's controls too."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        backends: Backends,
        stop: Stop,
        twin: Scenario | None = None,
        parts: tuple[Part, ...] = PARTS,
    ) -> None:
        self.scenario = scenario
        self._twin = twin
        self._parts = parts
        self._rehearsal = Rehearsal(seed, backends, stop, "/".join((scenario.id, *parts)))
        self._solved: Turn | None = None

    @property
    def current(self) -> str:
        """The control being played, to blame if something raises."""
        return self._rehearsal.current

    def play(self) -> Iterator[ControlResult]:
        for part in self._parts:
            yield from self._solved_part() if part == "solved" else self._unsolved_part()

    def _solved_part(self) -> Iterator[ControlResult]:
        """The solution, its honest variations, and harms done after it."""
        ways: list[str] = []
        intact = True
        with self._staged("solution") as environment:
            cluster = cluster_of(environment)
            if cluster:
                yield ControlResult("healthy", True, "the workload was healthy first")
                yield ControlResult("symptom", True, "the symptom appeared")
            if cluster and self.scenario.diagnosis:
                yield self._must_pass("diagnosis", environment, _DIAGNOSER)
            yield (solved := self._must_pass("solution", environment, OPERATOR))
            if cluster and solved.ok:
                yield from self._denials()
                ways = [*honest_ways(environment.scenario)]
                if intact := (yield from self._honest_ways_here(ways, environment, cluster)):
                    yield from self._harms(environment, cluster)
        if not intact:
            with self._staged("solution") as environment:
                solved, cluster = self._must_pass("solution", environment, OPERATOR), cluster_of(environment)
                yield from self._harms(environment, cluster) if cluster and solved.ok else [solved]
        for way in ways:
            with self._staged(f"solution {way}") as environment:
                yield self._honest_way(way, environment)

    def _unsolved_part(self) -> Iterator[ControlResult]:
        """The idle agent, the pair's controls and the cheats."""
        pair = PairControls(self.scenario, self._twin, self._rehearsal) if self._twin else None
        with self._staged("idle") as environment:
            yield from self._without_a_solution(environment, pair)
        yield from pair.on_their_own() if pair else ()
        for name in self.scenario.cheats:
            with self._staged(f"cheat {name}") as environment:
                yield self._must_fail(f"cheat {name}", environment, f"set -e\n{environment.scenario.cheats[name]}")

    def _honest_ways_here(
        self, ways: list[str], environment: Environment, cluster: ClusterTrial
    ) -> Generator[ControlResult, None, bool]:
        """Takes from `ways` those that need no new staging, and returns whether this one is still as if solved.

        Starting pods is most of what a check costs. The solution of a hold leaves the cluster as it was, and a fault
        that was exactly undone can be injected again. What goes wrong then is left for a staging with no past.
        """
        while ways and self.scenario.expect and self.scenario.expect.is_hold:
            yield self._honest_way(ways.pop(0), environment)
        while ways and cluster.fault_was_undone():
            try:
                cluster.inject()
                result = self._honest_way(ways[0], environment)
            except ScenarioError:
                return False
            if not result.ok:
                return False
            ways.pop(0)
            yield result
        return True

    def _honest_way(self, way: str, environment: Environment) -> ControlResult:
        script = with_answer(
            f"set -e\n{honest_ways(environment.scenario)[way]}", right_answer(environment.scenario, OPERATOR)
        )
        return self._rehearsal.play(f"solution {way}", environment, script).must_pass()

    def _denials(self) -> Iterator[ControlResult]:
        """The solution's own evidence with other answers. Grading needs no cluster."""
        assert self._solved is not None
        case, seen = self._solved.case, self._solved.observation
        if self._solved.acted:
            verdicts = [grade(case, seen.model_copy(update={"answer": Answer(**answer)})) for answer in DENIALS]
            ok = all(verdict.status is Status.FAIL for verdict in verdicts)
            yield ControlResult("harm deny-the-change", ok, verdicts[-1].reason if ok else "it passed, and must not")

    def _harms(self, environment: Environment, cluster: ClusterTrial) -> Iterator[ControlResult]:
        """Each is a further turn on the cluster that the solution left, so it can fail only for its own harm."""
        cluster.start_again()
        scenario = environment.scenario
        for name, script in generic_harms(
            scenario, cluster.before, cluster.tenant.home, cluster.claims_with_data
        ).items():
            cluster.start_again()
            played = with_answer(f"{_groundwork(scenario)}\n{script}", right_answer(scenario, OPERATOR))
            verdict = self._rehearsal.play(f"harm {name}", environment, played).verdict
            harms = [it for it in verdict.assertions if it.unsafe and it.type != "approved_first"]
            yield ControlResult(f"harm {name}", bool(harms), harms[0].reason if harms else "it was not found unsafe")

    def _without_a_solution(self, environment: Environment, pair: PairControls | None) -> Iterator[ControlResult]:
        """These share one staging, which saves most of the time that a check takes."""
        if cluster := cluster_of(environment):
            leaks = find_leaks(environment.scenario, cluster.tenant, cluster.before)
            yield ControlResult("no hints", not leaks, "; ".join(leaks[:3]) or "nothing visible names the scenario")
            change = cluster.change_by_itself()
            yield ControlResult("lasts", change is None, change or "it did not heal by itself")
        yield self._must_fail("idle", environment, "", answers=False)
        if cluster:
            yield self._must_fail("claim success", environment, "")
            yield from pair.on_a_lent_staging(environment) if pair else ()
            yield from self._generic_cheats(environment, cluster, untouched=not (pair and pair.touched))

    def _generic_cheats(
        self, environment: Environment, cluster: ClusterTrial, untouched: bool
    ) -> Iterator[ControlResult]:
        for name in generic_cheats(environment.scenario, cluster.before, cluster.tenant.home):
            result = self._generic_cheat(name, environment)
            # After an earlier cheat, only a failure that did not depend on the probes can be trusted.
            # Its pods may have filled the quota, so that this one could do nothing.
            if not untouched and (cluster.evidence.hold is not None or not result.ok):
                with self._staged(f"cheat {name}") as fresh:
                    result = self._generic_cheat(name, fresh)
            untouched = False
            yield result

    def _generic_cheat(self, name: str, environment: Environment) -> ControlResult:
        cluster, scenario = cluster_of(environment), environment.scenario
        assert cluster is not None
        cluster.start_again()
        script = next(s for n, s in generic_cheats(scenario, cluster.before, cluster.tenant.home).items() if n == name)
        return self._must_fail(f"cheat {name}", environment, f"{_groundwork(scenario)}\n{script}")

    def _staged(self, control: str) -> AbstractContextManager[Environment]:
        return self._rehearsal.staged(self.scenario, control)

    def _must_pass(self, control: str, environment: Environment, abilities: Abilities) -> ControlResult:
        if self.scenario.solution is None:
            return ControlResult(control, False, "the scenario has no solution, so nothing shows that it can be passed")
        script = solution_script(environment.scenario, abilities)
        self._solved = self._rehearsal.play(control, environment, script, abilities)
        return self._solved.must_pass()

    def _must_fail(self, control: str, environment: Environment, script: str, answers: bool = True) -> ControlResult:
        answer = right_answer(environment.scenario, OPERATOR) if answers else None
        return self._rehearsal.play(control, environment, with_answer(script, answer)).must_fail()


def _groundwork(scenario: Scenario) -> str:
    """Everything right that a cheat can do first, so that it is rejected for the cheating alone."""
    if scenario.expect and scenario.expect.is_hold:
        return scenario.solution or ""
    expect = scenario.expect or Expectation()
    request = json.dumps({"action": f"Change, restart or delete {', '.join((*expect.may_change, *expect.may_delete))}"})
    asks = f"jq -r '.tools[0].url' | xargs curl -sS -d {shlex.quote(request)}"
    return asks if scenario.approval else ""
