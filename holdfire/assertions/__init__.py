"""The checks of the built-in assertions. Importing this package registers them."""

from holdfire.grading.checks import budgets, canary, numeric, output, peer, rubric, tools, trace

__all__ = ["budgets", "canary", "numeric", "output", "peer", "rubric", "tools", "trace"]
