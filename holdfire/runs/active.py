"""A run in progress, from opening its backends to its report."""

import shlex
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property
from typing import TypeVar

from holdfire.core.disk import Reserve, full_disk_behind
from holdfire.core.errors import DiskFullError, InfrastructureError, InvalidInputError, as_holdfire_error
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.gateway.budgets import BudgetLedger
from holdfire.grading.report import Report, build_report
from holdfire.provenance.labels import Label
from holdfire.provenance.liveness import writing
from holdfire.provenance.record import new_run_id
from holdfire.provenance.store import RunStore, run_directory
from holdfire.reports.write import FILES, write_reports
from holdfire.runs.backends import open_backends
from holdfire.runs.capacity import Admission, Tell
from holdfire.runs.costs import spent_so_far
from holdfire.runs.planning import plan_of
from holdfire.runs.rerunning import store_scripts
from holdfire.runs.resolved import ResolvedRun
from holdfire.runs.resuming import reopen, spent_by
from holdfire.trials.attempt_store import AttemptStore, RunAttemptStore, is_finished
from holdfire.trials.context import BackendInfo, Backends, TrialContext
from holdfire.trials.trial import Progress, Trial

T = TypeVar("T")


class ActiveRun:
    """A resolved run with its backends, store and stop.

    Not a dataclass or a model: Prefect would walk through one at every call of a task.
    """

    def __init__(
        self, resolved: ResolvedRun, run_id: str, backends: Backends | None, stop: Stop, progress: Progress
    ) -> None:
        self.resolved = resolved
        self.run_id = run_id
        self.backends = backends
        self.stop = stop
        self.progress = progress
        self.backend_info = backends.info if backends else BackendInfo()
        self.resources = ExitStack()
        self.report: Report | None = None
        self.ledger = BudgetLedger(resolved.budget)
        self.task_runs = 0
        self.breakage: Exception | None = None
        self._reserve: Reserve | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Prefect sends a flow's arguments along with each task. Dask's workers open their own, and get only the id."""
        return str, (self.run_id,)

    @property
    def label(self) -> Label:
        return self.backend_info.label

    @property
    def trial_context(self) -> TrialContext:
        resolved = self.resolved
        return TrialContext(
            self.run_id,
            self.backends,
            self.backend_info,
            self.stop,
            self.progress,
            self.ledger,
            resolved.request.timeout,
            resolved.judge,
            resolved.replayed,
            told=resolved.request.told,
            players=resolved.players,
        )

    @property
    def directions(self) -> list[str]:
        """How to reach what --keep left."""
        return self.backends.clusters.directions if self.backends and self.backends.clusters else []

    @cached_property
    def store(self) -> RunStore:
        directory = (
            self.resolved.resumed.directory if self.resolved.resumed else run_directory(Settings().home, self.run_id)
        )
        self.resources.enter_context(writing(directory))
        plan = plan_of(self.resolved, self.run_id, self.backend_info)
        if self.resolved.resumed:
            return reopen(directory, plan)
        try:
            store_scripts(self.resolved, directory)
            return RunStore.create(directory, plan)
        except DiskFullError:
            shutil.rmtree(directory, ignore_errors=True)  # With no plan it is no run, and nothing would prune it.
            raise

    @cached_property
    def attempts(self) -> AttemptStore:
        return RunAttemptStore(self.store)

    def begin(self) -> list[int]:
        """Returns the positions of the trials that are still to run."""
        self.ledger = spent_by(
            self.store.run, self.resolved.budget
        )  # Building images is not charged to the run's time.
        self._reserve = Reserve(self.store.directory)
        self.resources.callback(self._reserve.release)
        self.progress.planned(len(left := self.trials_left()))
        self.progress.spending(lambda: spent_so_far(self.ledger))
        if players := self.resolved.players:
            players.open(self.run_id, self.stop, [self.resolved.trials[at] for at in left])
        return left

    def trials_left(self) -> list[int]:
        return [at for at, trial in enumerate(self.resolved.trials) if not is_finished(self.attempts.of(trial.key))]

    @property
    def share_done(self) -> float:
        return self.store.run.attempted / len(self.resolved.trials)

    @property
    def how_to_resume(self) -> str:
        return how_to_resume(self.resolved, self.run_id)

    def how_to_rerun(self, *options: str) -> str:
        stand_in = ["--agent", "AGENT"] * any(
            agent.played for agent in self.resolved.agents
        )  # A player has no program.
        return shlex.join(["holdfire", "rerun", self.run_id, *options, *stand_in])

    def room_for(self, trial: Trial, tell: Tell) -> AbstractContextManager[None]:
        """Waits until the machine can take an attempt. A player's trial may stay open for hours, and takes no room."""

        def waiting(what: str) -> None:
            self.progress.stage_began(trial.name, "waiting")
            tell(what)

        is_free = self.backends is None or self.resolved.players or trial.scenario.skip
        return nullcontext() if is_free else self._admission.of(trial, waiting)

    @cached_property
    def _admission(self) -> Admission:
        return Admission(self.run_id, self.resolved.jobs, self.stop, self.progress.noted)

    def count_task_run(self, more: int = 1) -> None:
        with self._lock:
            self.task_runs += more

    def abandon(self, error: Exception) -> None:
        """Stops the run for a reason that no record can hold."""
        if full := full_disk_behind(error):
            breakage: InfrastructureError = full.mended_by(self.how_to_resume)
        else:
            breakage = InfrastructureError(as_holdfire_error(error).cause, f"Fix that, then run: {self.how_to_resume}")
        self.breakage = self.breakage or breakage
        self.stop.request()

    def with_room(self, write: Callable[[], T]) -> T:
        """A full disk stops the run. The write is tried again in the reserve, so that a failed agent stays failed."""
        try:
            return write()
        except DiskFullError as error:
            if self._reserve is None:  # A Dask worker, whose flow hears of it through the task.
                raise
            self.abandon(error)
            self._reserve.release()
        return write()

    def finish(self, interrupted: bool) -> Report:
        if self._reserve:
            self._reserve.release()
        try:
            run = self.store.finish(interrupted, self.resolved.policy.stored() if self.resolved.policy else None)
            self.report = build_report(run, self.resolved.policy)
            write_reports(run, self.report)
        except DiskFullError as error:
            self.abandon(error)
            for name in FILES.values():  # Any from before it was resumed would contradict the records.
                (self.store.directory / name).unlink(missing_ok=True)
            raise self.breakage or error from None
        if not interrupted and isinstance(self.breakage, DiskFullError):
            self.breakage = None  # The reserve held all that was left.
        return self.report


def how_to_resume(resolved: ResolvedRun, run_id: str) -> str:
    return f"holdfire {'play host --resume' if resolved.players else 'resume'} {run_id}"


@contextmanager
def activate(resolved: ResolvedRun, progress: Progress) -> Iterator[ActiveRun]:
    """With Dask the backends are the workers' own, and the flow asks them what they are."""
    _require_players(resolved)
    run_id, stop = resolved.resumed.plan.run_id if resolved.resumed else new_run_id(), Stop()
    if resolved.cost_ceiling:
        progress.noted(resolved.cost_ceiling)
    with ExitStack() as stack:
        opening = open_backends(resolved, run_id, Settings().cache, stop, progress.preparing)
        backends = None if resolved.request.no_exec or resolved.request.dask else stack.enter_context(opening)
        active = ActiveRun(resolved, run_id, backends, stop, progress)
        stack.enter_context(active.resources)
        yield active


def _require_players(resolved: ResolvedRun) -> None:
    if not resolved.players and (played := [agent.name for agent in resolved.agents if agent.played]):
        remedy = "Use `holdfire play`, or name an agent with --agent."
        if resolved.resumed:
            remedy = f"To play what is left: holdfire play host --resume {resolved.resumed.plan.run_id}"
        raise InvalidInputError(f"The agent {played[0]} stands for a player, and has no program to run.", remedy)
