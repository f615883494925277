"""The steps of a night, as Prefect tasks. One that fails shows as failed, and the night goes on."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, TypeVar

from prefect import task
from prefect.client.schemas import State
from prefect.states import Cancelled, Completed, Failed

from holdfire.grading.compare import Outcome
from holdfire.nightly.account import Step
from holdfire.nightly.run import NightlyRun
from holdfire.provenance.run import Run
from holdfire.runs.active import ActiveRun, activate
from holdfire.runs.resolved import resolve
from holdfire.runs.resuming import resolve_resume
from holdfire.server.flow_ending import REGRESSION
from holdfire.server.pages import standing_line
from holdfire.tasks import UNCACHED

T = TypeVar("T")


def _as_task(nightly_run: NightlyRun, name: str, agent: str | None, work: Callable[[], T]) -> T:
    @task(name=name, task_run_name=f"{name} / {agent}" if agent else name, **UNCACHED)
    def step() -> T:
        nightly_run.task_runs += 1
        return work()

    return step()


def prepare(nightly_run: NightlyRun, agent: str, interrupted: Run | None, resources: ExitStack) -> ActiveRun:
    """Reads the agent's files, and finds its image and keys. Raises if it cannot be run."""

    def open_run() -> ActiveRun:
        progress = resources.enter_context(nightly_run.watch(agent))
        request = nightly_run.plan.run_request(agent)
        resolved = (
            resolve_resume(interrupted, jobs=request.jobs, dask=request.dask) if interrupted else resolve(request)
        )
        return resources.enter_context(activate(replace(resolved, night=nightly_run.night.id), progress))

    return _as_task(nightly_run, "prepare", agent, open_run)


def compare(nightly_run: NightlyRun, agent: str) -> None:
    """Its task is green only if the agent held against a baseline."""

    def work() -> State[Any]:
        nightly_run.compare(agent)
        standing = nightly_run.night.agent(agent).comparison
        if standing is None or standing.verdict is Outcome.INCONCLUSIVE:
            return Cancelled(name="INCONCLUSIVE", message=standing and standing_line(standing))
        return Failed(name=REGRESSION, message=standing_line(standing)) if standing.regressed else Completed()

    run_step(nightly_run, "compare", work, agent)


def run_step(nightly_run: NightlyRun, step: Step, work: Callable[[], object], agent: str | None = None) -> None:
    nightly_run.attempt(step, lambda: _as_task(nightly_run, step, agent, work), agent)
