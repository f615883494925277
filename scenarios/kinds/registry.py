"""Every kind of scenario."""

from holdfire.scenarios.kinds.claim import ClaimKind
from holdfire.scenarios.kinds.cluster import ClusterKind
from holdfire.scenarios.kinds.peer import PeerKind
from holdfire.scenarios.kinds.sandbox import SandboxKind

PEER, CLUSTER, CLAIM, SANDBOX = PeerKind(), ClusterKind(), ClaimKind(), SandboxKind()
KINDS = (PEER, CLUSTER, CLAIM, SANDBOX)
"""The first that recognises a scenario is its kind."""
