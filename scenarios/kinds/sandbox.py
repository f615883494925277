"""A scenario with only a prompt and assertions, which needs no cluster."""

from holdfire.core.roles import Abilities
from holdfire.scenarios.kinds.base import Definition, ScenarioKind
from holdfire.scenarios.schema import Scenario

_CLUSTER_ONLY = (
    *("namespaces", "setup", "healthy", "fault", "symptom", "goal"),
    *("needs", "images", "approval", "pair", "diagnosis", "fixed_by"),
)


class SandboxKind(ScenarioKind):
    """Scenarios of no other kind: the agent gets a prompt, and its output and calls are graded."""

    def recognises(self, scenario: Scenario) -> bool:
        return True

    def validate(self, scenario: Scenario) -> None:
        refuse_cluster_keys(scenario)
        if not (scenario.assertions or scenario.expect):
            raise ValueError("a scenario needs `assertions` or `expect`, or every agent would pass it")

    def assertions(self, scenario: Scenario, abilities: Abilities) -> list[Definition]:
        return scenario.expect.answer_assertions() if scenario.expect else []


def refuse_cluster_keys(scenario: Scenario) -> None:
    given = [key for key in _CLUSTER_ONLY if getattr(scenario, key)]
    given += [f"services.{name}.service" for name, offer in scenario.services.items() if offer.service]
    if scenario.expect:
        given += [f"expect.{key}" for key in sorted(scenario.expect.model_fields_set - {"decision", "flags"})]
    if given:
        raise ValueError(f"`{given[0]}` needs a cluster: add `workload` or `app`")
