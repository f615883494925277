"""The agents of a run, as the fleet file and the request describe them, and how many trials fit at a time."""

import os
from collections.abc import Sequence
from dataclasses import replace

from holdfire.core.errors import InvalidInputError
from holdfire.core.usage import Budget
from holdfire.fleet.agents import MODEL_AGENT, Agent, resolve_agent
from holdfire.fleet.bundled import bundled_agents
from holdfire.fleet.file import FleetFile, file_with
from holdfire.fleet.schema import Fleet
from holdfire.runs.request import RunRequest
from holdfire.trials.replayed import ReplayedRun

_DEFAULT_AGENT = "careful"
_PER_CORE, _MOST = 4, 16
_MODEL_FACTOR, _MOST_WITH_MODELS = 3, 32  # More would fill the node's 250 places for pods.
NODE_MB = 700


def line_up(
    request: RunRequest, names: Sequence[str], file: FleetFile | None, replayed: ReplayedRun | None
) -> list[Agent]:
    fleet, agents = file.fleet if file else Fleet(), dict[str, Agent]()
    for written in dict.fromkeys(names or fleet.agents or [_DEFAULT_AGENT]):
        listed_in = file_with(written, file)
        agent = listed_in.agent(written) if listed_in else resolve_agent(written, fleet.agents)
        agent = _overridden(agent, request)
        if written == MODEL_AGENT or written not in bundled_agents():
            models = request.models or (replayed.models_of(agent.name) if replayed else ())
            agent = replace(agent, models=tuple(map(fleet.choice, dict.fromkeys(models))) or agent.models)
        if listed_in:
            listed_in.check(agent)
        if written == MODEL_AGENT and not agent.models:
            raise InvalidInputError("The llm agent needs a model.", "Add --model provider/NAME.")
        if agents.setdefault(agent.name, agent) != agent:
            cause = f"Two agents would both be called {agent.name}."
            raise InvalidInputError(cause, "Rename one of the scripts.", file=written)
    if request.models and not any(agent.models for agent in agents.values()):
        raise InvalidInputError("None of these agents calls a model.", "To score a model, add --agent llm.")
    return list(agents.values())


def _overridden(agent: Agent, request: RunRequest) -> Agent:
    abilities = request.model_dump(include={"role", "can_ask"}, exclude_none=True)
    return replace(
        agent,
        image=request.image or agent.image,
        recipe=None if request.image else agent.recipe,
        version=None if request.image else agent.version,
        abilities=agent.abilities.model_copy(update=abilities),
        budget=agent.budget.overridden_by(request.budget or Budget()),
    )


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
    each_mb = max((agent.limits.memory_mb for agent in agents), default=1) + NODE_MB * own_nodes
    return max(1, min(jobs, memory_mb // 2 // each_mb))
