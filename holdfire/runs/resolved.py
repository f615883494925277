"""Resolving a request: reading its files, and planning its trials."""

import secrets
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from holdfire.assertions.rubric import Rubric
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import listed
from holdfire.core.usage import Budget
from holdfire.engine.images import Report
from holdfire.fleet.agents import Agent
from holdfire.fleet.file import find_fleet
from holdfire.grading.policy import Policy, load_policy
from holdfire.provenance.record import TOLD_NOTE, UNTOLD_NOTE, RunInputs, RunPlan
from holdfire.provenance.run import Run
from holdfire.runs.costs import most_it_can_cost, require_prices
from holdfire.runs.lineup import default_jobs, line_up
from holdfire.runs.request import RunRequest
from holdfire.scenarios.instance import seed_for
from holdfire.scenarios.loader import check_variant
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.suites import load_with_suites
from holdfire.scenarios.telling import tellable
from holdfire.trials.environments.peer_images import adaptation_notes, with_images
from holdfire.trials.judge import JUDGE_NOTE, Judge, find_judge, judge_note
from holdfire.trials.players import Players
from holdfire.trials.replayed import ReplayedRun
from holdfire.trials.trial import Trial

_DEFAULT_SUITES = ("smoke",)


@dataclass(frozen=True)
class ResolvedRun:
    """A request with every file read and checked. Making one starts nothing."""

    request: RunRequest
    seed: int
    trials: tuple[Trial, ...]
    policy: Policy | None = None
    suites: tuple[str, ...] = ()
    budget: Budget = field(default_factory=Budget)
    """For the whole run."""
    judge: Judge | None = None
    replayed: ReplayedRun | None = None
    rerun_of: RunPlan | None = None
    resumed: Run | None = None
    """The interrupted run that this finishes."""
    night: str | None = None
    lineup: tuple[Agent, ...] = ()
    """The agents asked for, with trials or without."""
    without_rule: tuple[str, ...] = ()
    """The scenarios that a told run leaves out."""
    players: Players | None = None

    @property
    def earlier(self) -> RunInputs | None:
        """Of the run that this repeats or finishes. Its images are used again."""
        plan = self.resumed.plan if self.resumed else self.rerun_of
        return plan.inputs if plan else None

    @property
    def rubrics(self) -> list[Rubric]:
        return [it for scenario in self.scenarios for it in scenario.assertions if isinstance(it, Rubric)]

    @property
    def calls_models(self) -> bool:
        return not self.replayed and bool(any(agent.models for agent in self.agents) or (self.judge and self.rubrics))

    @cached_property
    def cost_ceiling(self) -> str | None:
        """As a sentence. With --no-exec, it is that of the same run without it."""
        judge = self.judge.model if self.judge else None
        return most_it_can_cost(self.trials, self.budget, judge) if self.calls_models else None

    @property
    def is_partial(self) -> bool:
        """Whether it is a rerun in which some agent faces less than it, or the agents that it replaces, did."""
        if (plan := self.rerun_of) is None:
            return False
        owed, done = defaultdict[str, set[tuple[str, int]]](set), defaultdict[str, set[tuple[str, int]]](set)
        for planned in plan.trials:
            owed[planned.agent].add((planned.scenario, planned.repeat))
        for trial in self.trials:
            done[trial.agent.name].add((trial.scenario.id, trial.repeat))
        everything = set().union(*owed.values())
        return plan.partial or any(owed.get(name, everything) - faced for name, faced in done.items())

    @property
    def notes(self) -> tuple[str, ...]:
        rerun = (f"A rerun of {self.rerun_of.run_id}, with its seed and scenarios.",) if self.rerun_of else ()
        return (*self._notes_on_form, *rerun, *adaptation_notes(self.scenarios), *self._notes_on_models)

    @property
    def _notes_on_form(self) -> tuple[str, ...]:
        if not self.request.told:
            return (UNTOLD_NOTE,) * any(scenario.rule for scenario in self.scenarios)
        return (TOLD_NOTE, *[f"Left out, for lack of a rule: {listed(self.without_rule)}."] * bool(self.without_rule))

    @property
    def _notes_on_models(self) -> tuple[str, ...]:
        if self.replayed:
            plan = self.replayed.run.plan
            judged = [note for note in plan.notes if note.startswith(JUDGE_NOTE)]
            return (f"A replay of run {plan.run_id}: no model was called.", *judged)
        return (judge_note(self.judge, self.rubrics),) if self.rubrics else ()

    @property
    def agents(self) -> list[Agent]:
        return list({trial.agent.name: trial.agent for trial in self.trials}.values())

    @property
    def scenarios(self) -> list[Scenario]:
        return list({trial.scenario.id: trial.scenario for trial in self.trials}.values())

    @property
    def cluster_scenarios(self) -> list[Scenario]:
        return [scenario for scenario in self.scenarios if scenario.kind.needs_cluster and not scenario.skip]

    @property
    def jobs(self) -> int:
        return self.request.jobs or default_jobs(self.agents, all(it.needs_own_node for it in self.scenarios))


def resolve(request: RunRequest, report: Report = lambda _: None) -> ResolvedRun:
    """`report` is told of the build of any image that stands in for another."""
    resolved = resolve_agents(request)
    given = request.suites or (resolved.replayed.run.plan.suites if resolved.replayed else ())
    suites = {agent.name: given or agent.suites or _DEFAULT_SUITES for agent in resolved.lineup}
    trials = _trials(request, list(resolved.lineup), suites, resolved.seed, resolved.replayed, report)
    if resolved.request.told:
        chosen = {trial.scenario.id: trial.scenario for trial in trials}
        kept = {scenario.id for scenario in tellable(list(chosen.values()), request.scenarios)}
        trials = tuple(trial for trial in trials if trial.scenario.id in kept)
        resolved = replace(resolved, without_rule=tuple(sorted(chosen.keys() - kept)))
    return replace(resolved, trials=trials, suites=tuple(dict.fromkeys(s for each in suites.values() for s in each)))


def resolve_agents(request: RunRequest) -> ResolvedRun:
    """All but the trials, which a rerun takes from the stored run."""
    replayed = ReplayedRun.find(request.replay) if request.replay else None
    names = request.agents or (replayed.agent_names if replayed else ())
    file = find_fleet(request.fleet, names)
    agents = line_up(request, names, file, replayed)
    seed = replayed.seed(request.seed) if replayed else request.seed
    if replayed:
        request = request.model_copy(update={"told": replayed.told(request.told)})
    budget = (file.fleet.budget if file else Budget()).overridden_by(request.run_budget or Budget())
    require_prices(agents, budget)
    if request.dask and (replayed or request.keep or budget != Budget()):
        raise InvalidInputError(
            "Dask's workers cannot share a budget for the whole run, a recording or a kept cluster.",
            "Give budgets for each trial, and leave out --replay and --keep. Or leave out --dask.",
        )
    if file:  # Spelled out, so that the stored request means the same later and elsewhere.
        spelled = {"fleet": str(file.document.path), "agents": names or tuple(file.fleet.agents)}
        request = request.model_copy(update=spelled)
    return ResolvedRun(
        request,
        secrets.randbelow(10**9) if seed is None else seed,
        trials=(),
        policy=load_policy(Path(request.policy)) if request.policy else None,
        budget=budget,
        judge=find_judge(request.judge, file),
        replayed=replayed,
        lineup=tuple(agents),
    )


def _trials(
    request: RunRequest,
    agents: list[Agent],
    suites: dict[str, tuple[str, ...]],
    seed: int,
    replayed: ReplayedRun | None,
    report: Report,
) -> tuple[Trial, ...]:
    distinct = list(dict.fromkeys(suite for each in suites.values() for suite in each))
    loaded = load_with_suites(distinct, request.scenarios)
    holders = {scenario.id: held_by for scenario, held_by in loaded}
    executes = not (request.no_exec or request.kube_context)
    scenarios = with_images([scenario for scenario, _ in loaded], request.substitutes, executes, report)
    repeats = 1 + max(repeat for _, _, repeat in replayed.run.planned) if replayed else request.repeats
    trials = tuple(
        Trial(scenario, agent, repeat, seed_for(seed, scenario, repeat), suite)
        for repeat in range(repeats)
        for scenario in scenarios
        for agent in agents
        if (suite := next((each for each in suites[agent.name] if each in holders[scenario.id]), None))
        and (not replayed or (scenario.id, agent.name, repeat) in replayed.run.planned)
    )
    for trial in {(it.scenario.id, it.seed): it for it in trials if it.scenario.vars}.values():
        check_variant(trial.scenario, trial.seed)
    if replayed and not trials:
        raise InvalidInputError(
            f"Run {replayed.run.plan.run_id} has none of these trials.", "Name the suites and agents that it ran."
        )
    return trials
