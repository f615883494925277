"""A stored run, or part of it, once more."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.core.files import unwritable, write_atomically
from holdfire.core.settings import Settings
from holdfire.core.status import Status
from holdfire.core.text import suggestion
from holdfire.fleet.agents import Agent
from holdfire.fleet.bundled import bundled_agents
from holdfire.grading.overruling import noted_rows
from holdfire.grading.policy import Policy
from holdfire.provenance.locating import opened_run
from holdfire.provenance.record import AgentStamp, PlannedTrial, RunInputs, RunPlan
from holdfire.provenance.run import Run, key_of
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import ResolvedRun, resolve_agents
from holdfire.scenarios.bundled import bundled_suites
from holdfire.scenarios.instance import seed_for
from holdfire.scenarios.schema import Scenario
from holdfire.trials.trial import Trial

_SCRIPTS = "inputs"
_SCRIPT = "agent"
_SUFFIXES = {"python3": ".py", "bash": ".sh"}
_PATHS = ("policy", "fleet", "replay", "kubeconfig")


def store_scripts(resolved: ResolvedRun, directory: Path) -> None:
    """Only scripts. An agent's environment and configuration may hold secrets, so only their hash is stored."""
    for agent in resolved.agents:
        if (script := agent.files.get(_SCRIPT)) is not None:
            path = directory / _SCRIPTS / agent.name / f"{agent.name}{_SUFFIXES.get(agent.command[0], '')}"
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, [script])
            except OSError as error:
                raise unwritable(path, error) from error


def open_run(reference: str) -> Run:
    return opened_run(reference, Settings().home)


def inputs_of(plan: RunPlan) -> RunInputs:
    if plan.inputs is None:
        raise InvalidInputError(
            f"Run {plan.run_id} was graded from {plan.label} evidence, so Holdfire cannot run it.",
            "Record the evidence again, and use `holdfire grade`.",
        )
    return plan.inputs


def stored_request(plan: RunPlan) -> RunRequest:
    """With paths that hold from any folder, and without the options that only say where and how fast to run.

    A project that has moved is looked for in the working folder.
    """
    inputs = inputs_of(plan)
    request = RunRequest.from_store(inputs.request)

    def rooted(written: str, names: Sequence[str] = ()) -> str:
        path = Path(inputs.folder, written)
        return str(path) if written not in names and path.exists() else written

    names = [*bundled_agents(), *(stamp.name for stamp in plan.agents if request.fleet or stamp.version)]
    return request.model_copy(
        update={
            "seed": plan.seed,
            "keep": False,
            "jobs": None,
            "dask": None,
            "suites": tuple(rooted(suite, bundled_suites()) for suite in request.suites),
            "agents": tuple(rooted(agent, names) for agent in request.agents),
            **{key: rooted(path) for key in _PATHS if (path := getattr(request, key))},
        }
    )


def resolve_rerun(
    run: Run, scenarios: Sequence[str] = (), failed: bool = False, agents: Sequence[str] = (), **changes: object
) -> ResolvedRun:
    """`agents` take the place of the run's own. `changes` are to the request, and must not bear on a result."""
    plan, chosen = run.plan, _chosen(run, scenarios, failed)
    request = stored_request(plan).changed({**changes, "policy": None})
    stamps = [stamp for stamp in plan.agents if any(trial.agent == stamp.name for trial in chosen)]
    if agents:
        resolved = resolve_agents(request.model_copy(update={"agents": tuple(agents), "replay": None}))
        lineup = list(resolved.lineup)
    else:
        names = tuple(_reference(run, stamp, request) for stamp in stamps)
        resolved = resolve_agents(request.model_copy(update={"agents": names}))
        lineup = [_as_it_was(agent, run, stamp) for agent, stamp in zip(resolved.lineup, stamps, strict=True)]
    loaded = {name: stored_scenario(run, name) for name in dict.fromkeys(trial.scenario for trial in chosen)}
    originals, seed = {stamp.name for stamp in plan.agents}, plan.seed or 0
    trials = {
        (planned.scenario, agent.name, planned.repeat): Trial(
            loaded[planned.scenario],
            agent,
            planned.repeat,
            seed_for(seed, loaded[planned.scenario], planned.repeat),
            planned.suite,
        )
        for planned in chosen
        for agent in lineup
        if agent.name == planned.agent or agent.name not in originals
    }
    if not trials:
        raise InvalidInputError(f"None of these trials of {plan.run_id} is that agent's.", "Leave out --agent.")
    stored_policy = inputs_of(plan).policy
    return replace(
        resolved,
        trials=tuple(trials.values()),
        suites=plan.suites,
        policy=Policy.model_validate(stored_policy) if stored_policy else None,
        rerun_of=plan,
    )


def _chosen(run: Run, scenarios: Sequence[str], failed: bool) -> list[PlannedTrial]:
    plan = run.plan
    inputs_of(plan)
    for wanted in scenarios:
        if wanted not in plan.scenarios:
            raise InvalidInputError(f"Run {plan.run_id} has no scenario {wanted}.", suggestion(wanted, plan.scenarios))
    chosen = [trial for trial in plan.trials if not scenarios or trial.scenario in scenarios]
    if failed:
        noted = noted_rows(run)
        statuses = {key_of(it): (noted.get(it.id) or it.verdict).status for it in run.iter_final_records()}
        broken = {key for key, status in statuses.items() if status in (Status.FAIL, Status.ERROR)}
        chosen = [trial for trial in chosen if (trial.scenario, trial.agent, trial.repeat) in broken]
    if not chosen:
        raise InvalidInputError(f"None of these trials of {plan.run_id} failed.", "Leave out --failed.")
    return chosen


def stored_scenario(run: Run, name: str) -> Scenario:
    try:
        return Scenario.model_validate(run.plan.scenarios[name])
    except (KeyError, ValidationError) as error:
        raise InvalidInputError(
            f"This Holdfire cannot read the stored scenario {name}.",
            f"Use Holdfire {run.plan.holdfire_version}, with the plugins that the run had.",
            file=run.directory,
        ) from error


def _stored_script(run: Run, stamp: AgentStamp) -> Path | None:
    return next(iter(sorted((run.directory / _SCRIPTS / Path(stamp.name).name).glob("[!.]*"))), None)


def _reference(run: Run, stamp: AgentStamp, request: RunRequest) -> str:
    """What `--agent` would have to say."""
    has_a_name = stamp.name in bundled_agents() or (request.fleet and stamp.name in request.agents)
    return stamp.name if has_a_name else str(_stored_script(run, stamp) or stamp.name)


def _as_it_was(agent: Agent, run: Run, stamp: AgentStamp) -> Agent:
    script = _stored_script(run, stamp)
    inputs = inputs_of(run.plan)
    default = agent.default_image(inputs.sandbox_image, inputs.app_images)
    files = {_SCRIPT: script.read_bytes()} if script else agent.as_of(stamp).files
    agent = replace(agent, image=None if stamp.image == default else stamp.image, files=files)
    if agent.stamp(default) != stamp:
        raise InvalidInputError(
            f"The command, settings or models of {stamp.name} have changed since run {run.plan.run_id}.",
            f"To try it as it is now, add --agent {stamp.name}.",
        )
    return agent
