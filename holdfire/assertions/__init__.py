"""Assertions, a family to a file. Each spec lies beside its check, and `registry` lists the families."""
