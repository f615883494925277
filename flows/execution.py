"""What the flows that run trials share: open the run, fan its trials out, gate it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from queue import Empty, SimpleQueue
from typing import Any, cast

from prefect import Flow, tags
from prefect.futures import PrefectFuture

from holdfire.core.errors import StoppedError
from holdfire.core.model import Model
from holdfire.core.status import Gate, Status
from holdfire.flows.parameters import OpenedFlow
from holdfire.grading import compare as compared
from holdfire.grading.report import Report
from holdfire.grading.standing import Standing
from holdfire.provenance.labels import Label
from holdfire.runs.active import ActiveRun, activate
from holdfire.runs.resolved import ResolvedRun
from holdfire.server import artifacts, pages
from holdfire.server.flow_ending import REGRESSION, broke_off, ended, outcome_of
from holdfire.server.flow_retry import hand_retry_on
from holdfire.server.flow_startup import check_in
from holdfire.tasks.stages import trial
from holdfire.trials.attempt_store import is_finished
from holdfire.trials.trial import Progress

Compare = Callable[[Report], Standing | None]
"""Compares a whole run with its baseline, so that its flow run can end on the result."""


class Outcome(Model):
    """What a flow that runs trials returns."""

    run_id: str
    provenance: Label
    gate: Gate
    directory: str


class Runner:
    """Fans a run's trials out as tasks on this process's threads, a limited number at a time."""

    def __init__(self, run: ActiveRun) -> None:
        self.run = run
        self.jobs = run.resolved.jobs
        self.running: dict[int, PrefectFuture[Any]] = {}
        self._ended: SimpleQueue[int] = SimpleQueue()

    def submit(self, position: int) -> PrefectFuture[Any]:
        return trial.submit(self.run, position)

    def collect(self, position: int) -> None:
        """Called once the trial's task has ended."""

    def fan_out(self, positions: list[int]) -> None:
        """Returns or raises only once no trial is running."""
        try:
            for position in positions:
                self._await_fewer_than(self.jobs)
                if self.run.stop.requested:
                    break
                self._start(position)
            self._await_fewer_than(1)
        except BaseException:
            self.run.stop.request()
            for position, future in list(self.running.items()):
                future.wait()
                self.collect(position)
            raise

    def _start(self, position: int) -> None:
        with tags(*artifacts.tags_of(self.run, [self.run.resolved.trials[position]])):
            self.running[position] = self.submit(position)
        self.running[position].add_done_callback(lambda _: self._ended.put(position))

    def _await_fewer_than(self, count: int) -> None:
        while len(self.running) >= count:
            try:
                # A signal that comes just as the wait begins does not end it, and is handled only afterwards.
                position = self._ended.get(timeout=0.5)
            except Empty:
                continue
            self.collect(position)
            self._require_record(position, self.running.pop(position))

    def _require_record(self, position: int, future: PrefectFuture[Any]) -> None:
        """Without one, say because the disk is full, later trials would only spend time and money for nothing."""
        run = self.run
        if run.stop.requested or is_finished(run.attempts.of(run.resolved.trials[position].key)):
            return
        try:
            future.result()
        except Exception as error:
            run.abandon(error)


def open_and_execute(resolving: Callable[[], ResolvedRun]) -> Outcome:
    """The body of a flow that is given a request. It is resolved once the team's keys are fetched."""
    try:
        check_in()
        if kept := hand_retry_on():
            return cast(Outcome, kept)
        with activate(resolving(), Progress()) as run:
            return _execute(run)
    except Exception as error:
        return cast(Outcome, broke_off(error))


def flow_for(run: ActiveRun, parameters: dict[str, Any] | None = None) -> Flow[[ActiveRun], Outcome]:
    """The evaluate, rerun or resume flow, for a run that a command has opened and will pass to it."""
    name = "evaluate"
    if run.resolved.resumed:
        name = "resume"
    elif run.resolved.rerun_of:
        name = "rerun"
    return OpenedFlow(name, execute, parameters or dict(run.resolved.request))


def execute(run: ActiveRun, compare: Compare | None = None) -> Outcome:
    """Evaluate agents on scenarios."""
    try:
        return _execute(run, compare, awaited=True)
    except Exception as error:
        return cast(Outcome, broke_off(error, awaited=True))


def _execute(run: ActiveRun, compare: Compare | None = None, awaited: bool = False) -> Outcome:
    with _runner(run) as runner:
        positions = run.begin()
        try:
            with artifacts.watched(run):
                runner.fan_out(positions)
        except Exception as error:
            run.abandon(error)
        finally:
            report = run.finish(interrupted=bool(run.trials_left()))
            standing = compare(report) if compare and not report.interrupted else None
            artifacts.show_report(run, report, name := _state_name(report, standing), standing)
    if report.interrupted:
        raise run.breakage or StoppedError(f"The run was interrupted. To finish it: {run.how_to_resume}")
    directory = str(run.store.directory)
    outcome = Outcome(run_id=report.run_id, provenance=report.provenance, gate=report.gate, directory=directory)
    objections = () if report.gate is Gate.GO_CANDIDATE else report.reasons
    findings = [pages.standing_line(standing) if standing else "", pages.tally(report), "; ".join(objections)]
    return ended(outcome, name, ". ".join(filter(None, findings)), awaited)


def _state_name(report: Report, standing: Standing | None) -> str:
    if standing and standing.regressed:
        return REGRESSION
    if report.gate is Gate.GO_CANDIDATE and standing and standing.verdict is not compared.Outcome.PASS:
        return Gate.REVIEW.value  # As the night has it.
    has_errors = any(row.status is Status.ERROR for row in report.trials)
    return outcome_of(report.gate, lost_trials=report.gate is Gate.REVIEW and has_errors)


def _runner(run: ActiveRun) -> AbstractContextManager[Runner]:
    if not run.resolved.request.dask:
        return nullcontext(Runner(run))
    from holdfire.flows.dask_runner import on_dask

    return on_dask(run)
