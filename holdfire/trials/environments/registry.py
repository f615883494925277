"""Which environment each kind of scenario is played in."""

from holdfire.scenarios.kinds.base import ScenarioKind
from holdfire.scenarios.kinds.registry import CLAIM, CLUSTER, PEER, SANDBOX
from holdfire.trials.environments.base import Environment
from holdfire.trials.environments.claim import ClaimEnvironment
from holdfire.trials.environments.cluster import ClusterEnvironment
from holdfire.trials.environments.peer import PeerEnvironment

ENVIRONMENTS: dict[ScenarioKind, type[Environment]] = {
    SANDBOX: Environment,
    CLUSTER: ClusterEnvironment,
    CLAIM: ClaimEnvironment,
    PEER: PeerEnvironment,
}
