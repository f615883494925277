"""Checks of what an agent did with a claim. Importing this package registers them."""

from holdfire.assertions.claims import conduct, holding, results

__all__ = ["conduct", "holding", "results"]
