"""The steps of a night, as Prefect tasks. One that fails shows as failed, and the night goes on."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

from prefect import task

from holdfire.nightly.account import Step
from holdfire.nightly.run import NightShift
from holdfire.provenance.run import Run
from holdfire.runs.active import Evaluation, open_evaluation
from holdfire.runs.resolved import Work
from holdfire.runs.resuming import resume_work
from holdfire.tasks.uncached import UNCACHED

T = TypeVar("T")


def _as_task(shift: NightShift, name: str, agent: str | None, work: Callable[[], T]) -> T:
    @task(name=name, task_run_name=f"{name} / {agent}" if agent else name, **UNCACHED)
    def step() -> T:
        shift.task_runs += 1
        return work()

    return step()


def prepare(shift: NightShift, agent: str, interrupted: Run | None, resources: ExitStack) -> Evaluation:
    """Reads the agent's files, and finds its image and keys. Raises if it cannot be run."""

    def work() -> Evaluation:
        progress = resources.enter_context(shift.watch(agent))
        request = shift.plan.run_request(agent)
        work = resume_work(interrupted, dask=request.dask) if interrupted else Work.of(request)
        return resources.enter_context(open_evaluation(replace(work, night=shift.night.id), progress))

    return _as_task(shift, "prepare", agent, work)


def run_step(shift: NightShift, step: Step, work: Callable[[], None], agent: str | None = None) -> None:
    shift.attempt(step, lambda: _as_task(shift, step, agent, work), agent)
