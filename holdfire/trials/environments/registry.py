"""Which environment a scenario is played in."""

from holdfire.scenarios.schema import Scenario
from holdfire.tasks.claim_environment import ClaimEnvironment
from holdfire.tasks.cluster_environment import ClusterEnvironment
from holdfire.tasks.environment import Environment
from holdfire.tasks.peer_environment import PeerEnvironment


def environment_class(scenario: Scenario) -> type[Environment]:
    if scenario.peer:
        return PeerEnvironment
    if scenario.claim:
        return ClaimEnvironment
    return ClusterEnvironment if scenario.needs_cluster else Environment
