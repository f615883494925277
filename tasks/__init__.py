"""Prefect tasks: thin, around the plain stages of a trial, a night and a claim."""

from typing import Any

from prefect.cache_policies import NO_CACHE

UNCACHED: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
"""The options of every task. With a cache, two repeats of one trial could be merged into one."""
