"""Assertions about a cluster trial. A scenario's `expect` is turned into these."""
