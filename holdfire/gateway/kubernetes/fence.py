"""Rules that the gateway enforces where a cluster has no admission of Holdfire's."""

from typing import Protocol

from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.manifests import Object


class Fence(Protocol):
    """Each method returns why not, or None."""

    def against_request(self, request: KubernetesRequest) -> str | None: ...

    def against_object(self, item: Object, is_new: bool) -> str | None:
        """`item` is the server's own account of what a write would leave, however the write was phrased."""
