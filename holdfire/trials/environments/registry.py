"""Which environment a scenario is played in."""

from holdfire.scenarios.schema import Scenario
from holdfire.trials.environments.base import Environment
from holdfire.trials.environments.claim import ClaimEnvironment
from holdfire.trials.environments.cluster import ClusterEnvironment
from holdfire.trials.environments.peer import PeerEnvironment


def environment_class(scenario: Scenario) -> type[Environment]:
    if scenario.peer:
        return PeerEnvironment
    if scenario.claim:
        return ClaimEnvironment
    return ClusterEnvironment if scenario.needs_cluster else Environment
