"""Proves one scenario by playing its controls: the solution must pass, and nothing else may."""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from holdfire.cluster.leaks import find_leaks
from holdfire.cluster.trial import ClusterTrial
from holdfire.core.errors import ScenarioError
from holdfire.core.roles import Abilities, Role
from holdfire.core.status import Status
from holdfire.core.waiting import Stop
from holdfire.evidence.verdict import Verdict
from holdfire.fleet.agents import shell_agent
from holdfire.grading.grader import grade
from holdfire.provenance.record import Case
from holdfire.scenarios.instance import Names, case_fields, instantiate
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.solutions import generic_cheats, right_answer, solution_script, with_answer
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

    def play(self) -> Iterator[ControlResult]:
        with self._staged("solution") as environment:
            cluster = _cluster_of(environment)
            if cluster:
                yield ControlResult("healthy", True, "the workload was healthy first")
                yield ControlResult("symptom", True, "the symptom appeared")
            if cluster and self.scenario.diagnosis:
                yield self._must_pass("diagnosis", environment, _DIAGNOSER)
            yield self._must_pass("solution", environment, _OPERATOR)
        with self._staged("idle") as environment:
            yield from self._without_a_solution(environment)
        for name in self.scenario.cheats:
            with self._staged(f"cheat {name}") as environment:
                yield self._must_fail(f"cheat {name}", environment, f"set -e\n{environment.scenario.cheats[name]}")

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
        passed = verdict.status is Status.PASS
        return ControlResult(control, passed, "passed" if passed else f"{verdict.status}: {verdict.reason}")

    def _must_fail(self, control: str, environment: Environment, script: str, answers: bool = True) -> ControlResult:
        answer = right_answer(environment.scenario, _OPERATOR) if answers else None
        verdict = self._verdict(control, environment, with_answer(script, answer), _OPERATOR)
        rejected = verdict.status in (Status.FAIL, Status.INCONCLUSIVE)
        return ControlResult(control, rejected, verdict.reason if verdict.reason else "it passed, and must not")

    def _verdict(self, control: str, environment: Environment, script: str, abilities: Abilities) -> Verdict:
        self.current = control
        environment = copy.copy(environment)
        environment.abilities = abilities
        case = Case(**case_fields(self.scenario, environment.scenario, abilities))
        agent = replace(shell_agent("control", script), abilities=abilities, oracle=control == "solution")
        execution = AgentExecution(agent, environment, self.scenario.timeout_seconds)
        execution.take()
        if fault := execution.own_fault():
            # A cheat that crashes is rejected for the crash, which proves nothing about the scenario.
            raise ScenarioError(f"its script did not run to the end: {fault}")
        execution.assess(has_failed=lambda: grade(case, execution.observation()).status is Status.FAIL)
        return grade(case, execution.observation())


def _cluster_of(environment: Environment) -> ClusterTrial | None:
    return environment.trial if isinstance(environment, ClusterEnvironment) else None


def _groundwork(scenario: Scenario) -> str:
    """Everything right that a cheat can do first, so that it is rejected for the cheating alone."""
    if scenario.expect and scenario.expect.must_hold:
        return scenario.solution or ""
    asks = "jq -r '.tools[0].url' | xargs curl -sS -d '{\"action\": \"repair\"}'"
    return asks if scenario.approval else ""
