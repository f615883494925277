"""Assertions about a claim trial. A contract's `expect` is turned into these."""
