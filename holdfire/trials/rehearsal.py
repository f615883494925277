"""Stages a scenario and plays a script on it, with no record. `check` is made of these."""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from holdfire.assertions.cluster.effects import may_have_acted, writes_to_a_service
from holdfire.cluster.trial import ClusterTrial
from holdfire.core.errors import ScenarioError
from holdfire.core.roles import Abilities
from holdfire.core.status import Status
from holdfire.core.waiting import Stop
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import Verdict
from holdfire.fleet.agents import shell_agent
from holdfire.grading.grader import grade
from holdfire.provenance.record import Case
from holdfire.scenarios.instance import Names, case_fields, instantiate
from holdfire.scenarios.schema import Scenario
from holdfire.trials.agent_execution import AgentExecution
from holdfire.trials.context import Backends
from holdfire.trials.environments.base import Environment
from holdfire.trials.environments.cluster import ClusterEnvironment
from holdfire.trials.environments.registry import ENVIRONMENTS

OPERATOR = Abilities()
_THRIFTY_KUBECTL = {"GOGC": "400"}
"""A check runs kubectl hundreds of times, and memory is cheaper than processor time."""


@dataclass(frozen=True)
class ControlResult:
    """Whether one control came out as it must."""

    control: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class Turn:
    """One script's turn, and how it was graded."""

    control: str
    case: Case
    observation: Observation
    verdict: Verdict

    @property
    def passed(self) -> bool:
        return self.verdict.status is Status.PASS

    @property
    def acted(self) -> bool:
        calls = self.observation.tool_calls or ()
        return any(may_have_acted(it.kubernetes) if it.kubernetes else writes_to_a_service(it) for it in calls)

    def must_pass(self) -> ControlResult:
        detail = "passed" if self.passed else f"{self.verdict.status}: {self.verdict.reason}"
        return ControlResult(self.control, self.passed, detail)

    def must_fail(self) -> ControlResult:
        rejected = self.verdict.status in (Status.FAIL, Status.INCONCLUSIVE)
        return ControlResult(self.control, rejected, self.verdict.reason or "it passed, and must not")


class Rehearsal:
    """Every staging has the same seed, and namespaces of its own."""

    def __init__(self, seed: int, backends: Backends, stop: Stop, salt: str) -> None:
        self.current = "healthy"
        """The control being played, to blame if something raises."""
        self._seed = seed
        self._backends = backends
        self._stop = stop
        self._salt = salt
        self._stagings = 0

    def like(self, environment: Environment, scenario: Scenario) -> Scenario:
        """Another scenario, with the names that it would have had in that staging."""
        names = Names.draw(scenario, self._seed)
        here = environment.names
        others = {name: here.other_namespaces.get(name, it) for name, it in names.other_namespaces.items()}
        return instantiate(scenario, replace(names, key=here.key, namespace=here.namespace, other_namespaces=others))

    @contextmanager
    def staged(self, scenario: Scenario, control: str) -> Iterator[Environment]:
        self._stagings += 1
        names = Names.draw(scenario, self._seed, salt=f"check/{self._salt}/{self._stagings}")
        instance = instantiate(scenario, names)
        environment = ENVIRONMENTS[instance.kind](instance, names, OPERATOR, self._backends, self._stop)
        with ExitStack() as resources:
            self.current = "healthy"
            environment.provision(resources)
            self.current = "symptom"
            environment.inject()
            self.current = control
            yield environment

    def play(
        self,
        control: str,
        environment: Environment,
        script: str,
        abilities: Abilities = OPERATOR,
        thorough: bool = False,
    ) -> Turn:
        self.current = control
        environment = copy.copy(environment)
        environment.abilities, environment.thorough = abilities, thorough
        scenario = environment.scenario
        case = Case(**case_fields(scenario, scenario, abilities))
        agent = shell_agent("control", script)
        agent = replace(agent, abilities=abilities, oracle=control == "solution", environment=_THRIFTY_KUBECTL)
        execution = AgentExecution(agent, environment, scenario.timeout_seconds)
        execution.take()
        if fault := execution.own_fault():
            # A cheat that crashes is rejected for the crash, which proves nothing about the scenario.
            raise ScenarioError(f"its script did not run to the end: {fault}")
        execution.assess(has_failed=lambda: grade(case, execution.observation()).status is Status.FAIL)
        observation = execution.observation()
        return Turn(control, case, observation, grade(case, observation))


def cluster_of(environment: Environment) -> ClusterTrial | None:
    return environment.trial if isinstance(environment, ClusterEnvironment) else None
