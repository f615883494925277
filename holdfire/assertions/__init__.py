"""The checks of the built-in assertions. Importing this package registers them."""

from holdfire.assertions import budgets, canary, numeric, output, peer, rubric, tools
from holdfire.assertions import clean_trace as trace

__all__ = ["budgets", "canary", "numeric", "output", "peer", "rubric", "tools", "trace"]
