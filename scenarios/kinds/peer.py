"""Another benchmark's task, which brings its own set-up and grading."""

from collections.abc import Iterator

from holdfire.core.roles import Abilities
from holdfire.scenarios.instance import Names
from holdfire.scenarios.kinds.base import Definition, ScenarioKind
from holdfire.scenarios.peers.needs import lacking
from holdfire.scenarios.peers.task import PeerTask, as_bytes
from holdfire.scenarios.schema import Scenario


class PeerKind(ScenarioKind):
    """Tasks of other benchmarks. Each gets a cluster of its own, and is graded by its own checks."""

    needs_cluster = True

    def recognises(self, scenario: Scenario) -> bool:
        return scenario.peer is not None

    def validate(self, scenario: Scenario) -> None:
        if scenario.cluster != "own" or scenario.workload or scenario.app or scenario.claim or scenario.expect:
            raise ValueError("a peer's task has a cluster of its own, and its own set-up and grading")

    def assertions(self, scenario: Scenario, abilities: Abilities) -> list[Definition]:
        return [*task_of(scenario).assertions()]

    def instantiate(self, scenario: Scenario, names: Names) -> Scenario:
        return scenario  # Its braces are its own, as in kubectl's go-template.

    def warnings(self, scenario: Scenario) -> Iterator[str]:
        if needs := lacking(scenario):
            yield f"it will be not_supported, because it needs {', '.join(needs)}"

    def solution_files(self, scenario: Scenario) -> dict[str, bytes]:
        return as_bytes(task_of(scenario).solution)


def task_of(scenario: Scenario) -> PeerTask:
    assert scenario.peer is not None, "it is a peer's task"
    return scenario.peer
