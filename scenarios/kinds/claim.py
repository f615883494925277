"""A scenario whose `claim` is to be reproduced, or left alone."""

from holdfire.core.roles import Abilities
from holdfire.scenarios.kinds.base import Definition
from holdfire.scenarios.kinds.sandbox import SandboxKind, refuse_cluster_keys
from holdfire.scenarios.schema import Scenario


class ClaimKind(SandboxKind):
    """Scenarios with a `claim`. They need no cluster, and their contract gives their assertions."""

    def recognises(self, scenario: Scenario) -> bool:
        return scenario.claim is not None

    def validate(self, scenario: Scenario) -> None:
        refuse_cluster_keys(scenario)

    def assertions(self, scenario: Scenario, abilities: Abilities) -> list[Definition]:
        assert scenario.claim is not None
        return [*super().assertions(scenario, abilities), *scenario.claim.assertions()]
