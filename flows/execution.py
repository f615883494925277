"""What the flows that run trials share: open the run, fan its trials out, gate it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from queue import SimpleQueue
from typing import Any, cast

from prefect import tags
from prefect.futures import PrefectFuture

from holdfire.core.errors import StoppedError
from holdfire.core.model import Model
from holdfire.core.status import Gate, Status
from holdfire.flows.execution import Runner
from holdfire.grading.report import Report
from holdfire.provenance.labels import Label
from holdfire.runs.active import ActiveRun, activate
from holdfire.runs.resolved import ResolvedRun
from holdfire.server import artifacts as display
from holdfire.server.artifacts import tags_of
from holdfire.server.flow_ending import broke_off, ended
from holdfire.server.flow_startup import check_in
from holdfire.tasks.stages import trial
from holdfire.trials.attempt_store import is_finished
from holdfire.trials.progress import Progress

PREPARED: ContextVar[ActiveRun | None] = ContextVar("prepared", default=None)
"""The command line opens the evaluation early, so that the cluster boots while Prefect starts."""


class Outcome(Model):
    run_id: str
    provenance: Label
    gate: Gate
    directory: str


def conduct(read_work: Callable[[], ResolvedRun]) -> Outcome:
    awaited = PREPARED.get() is not None
    try:
        check_in()
        report, directory = _run(read_work)
    except Exception as error:
        return cast(Outcome, broke_off(error, awaited))
    outcome = Outcome(run_id=report.run_id, provenance=report.provenance, gate=report.gate, directory=str(directory))
    lost_trials = report.gate is Gate.REVIEW and any(row.status is Status.ERROR for row in report.trials)
    return ended(outcome, report.gate, "; ".join(report.reasons), lost_trials, awaited)


def _run(read_work: Callable[[], ResolvedRun]) -> tuple[Report, Path]:
    with _evaluation(read_work) as active, _runner(active) as runner:
        positions = active.begin()
        try:
            with display.watched(active):
                runner.fan_out(positions)
        except Exception as error:
            active.abandon(error)
        finally:
            report = active.finish(interrupted=bool(active.trials_left()))
            display.show_report(active, report)
    if report.interrupted:
        raise active.breakage or StoppedError(f"The run was interrupted. To finish it: {active.how_to_resume}")
    return report, active.store.directory


@contextmanager
def _evaluation(read_work: Callable[[], ResolvedRun]) -> Iterator[ActiveRun]:
    if prepared := PREPARED.get():
        yield prepared
    else:
        with activate(read_work(), Progress()) as active:
            yield active


def _runner(active: ActiveRun) -> AbstractContextManager[Runner]:
    if not active.resolved.request.dask:
        return nullcontext(Runner(active))
    from holdfire.flows.dask_runner import on_dask

    return on_dask(active)


class Runner:
    """On this process's threads."""

    def __init__(self, active: ActiveRun) -> None:
        self.active = active
        self.jobs = active.resolved.jobs
        self.running: dict[int, PrefectFuture[Any]] = {}
        self._ended: SimpleQueue[int] = SimpleQueue()

    def submit(self, position: int) -> PrefectFuture[Any]:
        return trial.submit(self.active, position)

    def collect(self, position: int) -> None:
        """Called once the trial's task has ended."""

    def fan_out(self, positions: list[int]) -> None:
        """Returns or raises only once no trial is running."""
        try:
            for position in positions:
                self._await_fewer_than(self.jobs)
                if self.active.stop.requested:
                    break
                self._start(position)
            self._await_fewer_than(1)
        except BaseException:
            self.active.stop.request()
            for position, future in list(self.running.items()):
                future.wait()
                self.collect(position)
            raise

    def _start(self, position: int) -> None:
        with tags(*tags_of(self.active, [self.active.resolved.trials[position]])):
            self.running[position] = self.submit(position)
        self.running[position].add_done_callback(lambda _: self._ended.put(position))

    def _await_fewer_than(self, count: int) -> None:
        while len(self.running) >= count:
            self.collect(position := self._ended.get())
            self._require_record(position, self.running.pop(position))

    def _require_record(self, position: int, future: PrefectFuture[Any]) -> None:
        """Without one, say because the disk is full, later trials would only spend time and money for nothing."""
        active = self.active
        if active.stop.requested or is_finished(active.attempts.of(active.resolved.trials[position].key)):
            return
        try:
            future.result()
        except Exception as error:
            active.abandon(error)
