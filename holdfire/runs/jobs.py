"""How many trials to run at a time."""

import os
from collections.abc import Sequence

from holdfire.fleet.agents import Agent

_PER_CORE, _MOST = 4, 16
_MODEL_FACTOR, _MOST_WITH_MODELS = 3, 32  # More would fill the node's 250 places for pods.
_NODE_MB = 700


def default_jobs(
    agents: Sequence[Agent], own_nodes: bool = False, cores: int | None = None, memory_mb: int | None = None
) -> int:
    """Trials mostly wait on pods, so several fit on a core, and more if they also wait on a model."""
    cores = cores or len(os.sched_getaffinity(0))
    memory_mb = memory_mb or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    jobs = min(cores + 1 if own_nodes else _PER_CORE * cores, _MOST)
    if all(agent.models for agent in agents):
        jobs = min(_MODEL_FACTOR * jobs, _MOST_WITH_MODELS)
    # Should every sandbox use all that it may, half of the memory is still left.
    each_mb = max((agent.limits.memory_mb for agent in agents), default=1) + _NODE_MB * own_nodes
    return max(1, min(jobs, memory_mb // 2 // each_mb))
