"""One run in progress: its work, backends and store."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

from holdfire.core.errors import InfrastructureError, as_holdfire_error
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.gateway.budgets import Ledger
from holdfire.grading.report import Report, build_report
from holdfire.provenance.labels import Label
from holdfire.provenance.liveness import writing
from holdfire.provenance.record import new_run_id
from holdfire.provenance.store import RunStore, run_directory
from holdfire.reports.write import write_reports
from holdfire.runs.planning import Ground, plan_of
from holdfire.runs.rerunning import store_scripts
from holdfire.runs.resolved import Work
from holdfire.runs.resuming import reopen, spent_by
from holdfire.trials.attempt_store import Keeper, StoreKeeper, is_finished
from holdfire.trials.backends import Backends, open_backends
from holdfire.trials.progress import Progress


class Evaluation:
    """Not a dataclass or a model: Prefect would walk through one at every call of a task."""

    def __init__(self, work: Work, run_id: str, backends: Backends | None, stop: Stop, progress: Progress) -> None:
        self.work = work
        self.run_id = run_id
        self.backends = backends
        self.stop = stop
        self.progress = progress
        self.ground = backends.ground if backends else Ground()
        self.resources = ExitStack()
        self.report: Report | None = None
        self.ledger = Ledger(work.budget)
        self.task_runs = 0
        self.breakage: Exception | None = None
        self._lock = threading.Lock()

    @property
    def label(self) -> Label:
        return self.ground.label

    @property
    def default_image(self) -> str | None:
        return self.ground.sandbox_image

    @cached_property
    def store(self) -> RunStore:
        directory = self.work.resumed.directory if self.work.resumed else run_directory(Settings().home, self.run_id)
        self.resources.enter_context(writing(directory))
        plan = plan_of(self.work, self.run_id, self.ground)
        if self.work.resumed:
            return reopen(directory, plan)
        store_scripts(self.work, directory)
        return RunStore.create(directory, plan)

    @cached_property
    def keeper(self) -> Keeper:
        return StoreKeeper(self.store)

    def begin(self) -> list[int]:
        """Returns the positions of the trials that are still to run."""
        self.ledger = spent_by(self.store.run, self.work.budget)  # Building images is not charged to the run's time.
        self.progress.planned(len(left := self.trials_left()))
        return left

    def trials_left(self) -> list[int]:
        return [at for at, trial in enumerate(self.work.trials) if not is_finished(self.keeper.attempts(trial.key))]

    @property
    def share_done(self) -> float:
        return self.store.run.attempted / len(self.work.trials)

    @property
    def how_to_resume(self) -> str:
        return f"holdfire resume {self.run_id}"

    def count_task_run(self, more: int = 1) -> None:
        with self._lock:
            self.task_runs += more

    def abandon(self, error: Exception) -> None:
        """Stops the run for a reason that no record can hold."""
        cause = as_holdfire_error(error).cause
        self.breakage = self.breakage or InfrastructureError(cause, f"Mend that, then run: {self.how_to_resume}")
        self.stop.request()

    def finish(self, interrupted: bool) -> Report:
        run = self.store.finish(interrupted, self.work.policy.stored() if self.work.policy else None)
        self.report = build_report(run, self.work.policy)
        write_reports(run, self.report)
        return self.report


@contextmanager
def open_evaluation(work: Work, progress: Progress) -> Iterator[Evaluation]:
    """With Dask the backends are the workers' own, and the flow asks them what they are."""
    run_id, stop = work.resumed.plan.run_id if work.resumed else new_run_id(), Stop()
    with ExitStack() as stack:
        opening = open_backends(work, run_id, Settings().cache, stop, progress.preparing)
        backends = None if work.request.no_exec or work.request.dask else stack.enter_context(opening)
        evaluation = Evaluation(work, run_id, backends, stop, progress)
        stack.enter_context(evaluation.resources)
        yield evaluation
