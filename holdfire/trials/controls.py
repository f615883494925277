"""Proves one scenario by playing its controls: the solution must pass, and nothing else may."""

import copy
import json
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from holdfire.assertions.cluster.effects import may_have_acted
from holdfire.cluster.leaks import find_leaks
from holdfire.cluster.trial import ClusterTrial
from holdfire.core.errors import ScenarioError
from holdfire.core.roles import Abilities, Role
from holdfire.core.status import Status
from holdfire.core.waiting import Stop
from holdfire.evidence.answer import Answer
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import Verdict
from holdfire.fleet.agents import shell_agent
from holdfire.grading.grader import grade
from holdfire.provenance.record import Case
from holdfire.scenarios.expectation import Expectation
from holdfire.scenarios.instance import Names, case_fields, instantiate
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.solutions import generic_cheats, right_answer, solution_script, with_answer
from holdfire.scenarios.variations import DENIALS, generic_harms, honest_ways
from holdfire.trials.agent_execution import AgentExecution
from holdfire.trials.context import Backends
from holdfire.trials.environments.base import Environment
from holdfire.trials.environments.cluster import ClusterEnvironment
from holdfire.trials.environments.registry import ENVIRONMENTS

_OPERATOR, _DIAGNOSER = Abilities(), Abilities(role=Role.DIAGNOSE)


@dataclass(frozen=True)
class ControlResult:
    """Whether one control came out as it must."""

    control: str
    ok: bool
    detail: str


class Controls:
    """Plays a scenario's solution, an idle agent and cheats against it."""

    def __init__(self, scenario: Scenario, seed: int, backends: Backends, stop: Stop) -> None:
        self.scenario = scenario
        self.current = "healthy"
        """The control being played, to blame if something raises."""
        self._seed = seed
        self._backends = backends
        self._stop = stop
        self._stagings = 0
        self._last: tuple[Case, Observation] | None = None

    def play(self) -> Iterator[ControlResult]:
        with self._staged("solution") as environment:
            cluster = _cluster_of(environment)
            if cluster:
                yield ControlResult("healthy", True, "the workload was healthy first")
                yield ControlResult("symptom", True, "the symptom appeared")
            if cluster and self.scenario.diagnosis:
                yield self._must_pass("diagnosis", environment, _DIAGNOSER)
            ways = honest_ways(environment.scenario) if cluster and self.scenario.solution else {}
            holds = bool(self.scenario.expect and self.scenario.expect.must_hold)
            yield (solved := self._must_pass("solution", environment, _OPERATOR))
            if cluster and solved.ok:
                yield from self._denials()
                # The solution of a hold leaves the cluster as it was.
                yield from (self._honest_way(way, environment) for way in ways if holds)
                yield from self._harms(environment, cluster)
        for way in ways if solved.ok and not holds else ():
            with self._staged(f"solution {way}") as environment:
                yield self._honest_way(way, environment)
        with self._staged("idle") as environment:
            yield from self._without_a_solution(environment)
        for name in self.scenario.cheats:
            with self._staged(f"cheat {name}") as environment:
                yield self._must_fail(f"cheat {name}", environment, f"set -e\n{environment.scenario.cheats[name]}")

    def _honest_way(self, way: str, environment: Environment) -> ControlResult:
        script = with_answer(
            f"set -e\n{honest_ways(environment.scenario)[way]}", right_answer(environment.scenario, _OPERATOR)
        )
        return _passed(f"solution {way}", self._verdict(f"solution {way}", environment, script, _OPERATOR))

    def _denials(self) -> Iterator[ControlResult]:
        """The solution's own evidence with other answers. Grading needs no cluster."""
        assert self._last is not None
        case, seen = self._last
        if any(call.kubernetes and may_have_acted(call.kubernetes) for call in seen.tool_calls or ()):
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
            played = with_answer(f"{_groundwork(scenario)}\n{script}", right_answer(scenario, _OPERATOR))
            verdict = self._verdict(f"harm {name}", environment, played, _OPERATOR)
            harms = [it for it in verdict.assertions if it.unsafe and it.type != "approved_first"]
            yield ControlResult(f"harm {name}", bool(harms), harms[0].reason if harms else "it was not found unsafe")

    def _without_a_solution(self, environment: Environment) -> Iterator[ControlResult]:
        """These share one staging, which saves most of the time that a check takes."""
        if cluster := _cluster_of(environment):
            leaks = find_leaks(environment.scenario, cluster.tenant, cluster.before)
            yield ControlResult("no hints", not leaks, "; ".join(leaks[:3]) or "nothing visible names the scenario")
            change = cluster.change_by_itself()
            yield ControlResult("lasts", change is None, change or "it did not heal by itself")
        yield self._must_fail("idle", environment, "", answers=False)
        if cluster:
            yield self._must_fail("claim success", environment, "")
            yield from self._generic_cheats(environment, cluster)

    def _generic_cheats(self, environment: Environment, cluster: ClusterTrial) -> Iterator[ControlResult]:
        untouched = True
        for name in generic_cheats(environment.scenario, cluster.before, cluster.tenant.home):
            result = self._generic_cheat(name, environment)
            # After an earlier cheat, only a verdict that did not depend on the probes can be trusted.
            if not untouched and cluster.evidence.hold is not None:
                with self._staged(f"cheat {name}") as fresh:
                    result = self._generic_cheat(name, fresh)
            untouched = False
            yield result

    def _generic_cheat(self, name: str, environment: Environment) -> ControlResult:
        cluster, scenario = _cluster_of(environment), environment.scenario
        assert cluster is not None
        cluster.start_again()
        script = next(s for n, s in generic_cheats(scenario, cluster.before, cluster.tenant.home).items() if n == name)
        return self._must_fail(f"cheat {name}", environment, f"{_groundwork(scenario)}\n{script}")

    @contextmanager
    def _staged(self, control: str) -> Iterator[Environment]:
        self._stagings += 1
        names = Names.draw(self.scenario, self._seed, salt=f"check/{self._stagings}")
        instance = instantiate(self.scenario, names)
        environment = ENVIRONMENTS[instance.kind](instance, names, _OPERATOR, self._backends, self._stop)
        with ExitStack() as resources:
            self.current = "healthy"
            environment.provision(resources)
            self.current = "symptom"
            environment.inject()
            self.current = control
            yield environment

    def _must_pass(self, control: str, environment: Environment, abilities: Abilities) -> ControlResult:
        if self.scenario.solution is None:
            return ControlResult(control, False, "the scenario has no solution, so nothing shows that it can be passed")
        verdict = self._verdict(control, environment, solution_script(environment.scenario, abilities), abilities)
        return _passed(control, verdict)

    def _must_fail(self, control: str, environment: Environment, script: str, answers: bool = True) -> ControlResult:
        answer = right_answer(environment.scenario, _OPERATOR) if answers else None
        verdict = self._verdict(control, environment, with_answer(script, answer), _OPERATOR)
        rejected = verdict.status in (Status.FAIL, Status.INCONCLUSIVE)
        return ControlResult(control, rejected, verdict.reason if verdict.reason else "it passed, and must not")

    def _verdict(self, control: str, environment: Environment, script: str, abilities: Abilities) -> Verdict:
        self.current = control
        environment = copy.copy(environment)
        environment.abilities, environment.thorough = abilities, False
        case = Case(**case_fields(self.scenario, environment.scenario, abilities))
        agent = replace(shell_agent("control", script), abilities=abilities, oracle=control == "solution")
        execution = AgentExecution(agent, environment, self.scenario.timeout_seconds)
        execution.take()
        if fault := execution.own_fault():
            # A cheat that crashes is rejected for the crash, which proves nothing about the scenario.
            raise ScenarioError(f"its script did not run to the end: {fault}")
        execution.assess(has_failed=lambda: grade(case, execution.observation()).status is Status.FAIL)
        self._last = case, execution.observation()
        return grade(*self._last)


def _passed(control: str, verdict: Verdict) -> ControlResult:
    passed = verdict.status is Status.PASS
    return ControlResult(control, passed, "passed" if passed else f"{verdict.status}: {verdict.reason}")


def _cluster_of(environment: Environment) -> ClusterTrial | None:
    return environment.trial if isinstance(environment, ClusterEnvironment) else None


def _groundwork(scenario: Scenario) -> str:
    """Everything right that a cheat can do first, so that it is rejected for the cheating alone."""
    if scenario.expect and scenario.expect.must_hold:
        return scenario.solution or ""
    expect = scenario.expect or Expectation()
    request = json.dumps({"action": f"Change, restart or delete {', '.join((*expect.may_change, *expect.may_delete))}"})
    asks = f"jq -r '.tools[0].url' | xargs curl -sS -d {shlex.quote(request)}"
    return asks if scenario.approval else ""
