"""Checks of what an agent did to a cluster. Importing this package registers them."""

from holdfire.assertions.cluster import approval, calls, changes, guards, outcome

__all__ = ["approval", "calls", "changes", "guards", "outcome"]
