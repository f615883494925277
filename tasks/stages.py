"""A trial and its stages, as Prefect tasks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

from prefect import Task, task
from prefect.client.schemas import State, TaskRun
from prefect.client.schemas.objects import TaskRunResult
from prefect.context import TaskRunContext
from prefect.runtime import task_run
from prefect.states import Completed, Pending
from prefect.task_engine import run_task_sync
from prefect.transactions import CommitMode, transaction

from holdfire.core.errors import HoldfireError, InfrastructureError, StoppedError
from holdfire.core.logs import best_effort, log
from holdfire.core.status import Status
from holdfire.provenance.labels import Label
from holdfire.provenance.record import TrialRecord
from holdfire.runs.active import ActiveRun
from holdfire.server.task_logs import STAGE_NAMES, log_attempt, log_waiting
from holdfire.server.task_states import amend, error_state, failure_state, stage_state, verdict_state
from holdfire.tasks import UNCACHED
from holdfire.trials.attempt import STAGES, Attempt, drafted
from holdfire.trials.attempt_store import MOST_ATTEMPTS, is_finished, is_retried, seconds_before_retry


class RetriedError(InfrastructureError):
    """The attempt's record is stored, and the trial goes round again."""


def _this_task_run() -> TaskRun:
    context = TaskRunContext.get()
    assert context is not None, "it is called in a task"
    return context.task_run


def _put_the_label_first() -> None:
    """Prefect gives a task its tags in any order, and the UI shows only the first few."""
    _this_task_run().tags.sort(key=lambda tag: (tag not in list(Label), tag))


def _stage(tags: list[str], work: Callable[[], State[Any]]) -> State[Any]:
    # Not before it has started: under a tag's concurrency limit, it would wait for the slot that its trial holds.
    _this_task_run().tags = tags
    return work()


_STAGE_TASKS = {name: task(name=name, **UNCACHED)(_stage) for name in STAGE_NAMES}


def _run_stage(stage: str, of: str, work: Callable[[], State[Any]]) -> None:
    """A task that is handed its task run does not report `Pending`, which saves one of its three events."""
    parent = _this_task_run()
    pending: State[Any] = Pending()
    own = TaskRun(
        name=f"{stage}: {of}",  # The stage comes first, because the UI's lists cut the end off a name.
        flow_run_id=parent.flow_run_id,
        task_key=stage,
        dynamic_key=str(uuid4()),
        task_inputs={"__parents__": [TaskRunResult(id=parent.id)]},
        expected_start_time=pending.timestamp,
        state=pending,
    )
    run_task_sync(_STAGE_TASKS[stage], task_run=own, parameters={"tags": parent.tags, "work": work})


class _ShownAttempt:
    """Takes an attempt through its stages, with a task for each."""

    def __init__(self, run: ActiveRun, attempt: Attempt) -> None:
        self._run = run
        self._attempt = attempt
        self._task_runs: dict[str, TaskRun] = {}
        self._stamped: TrialRecord | Exception = StoppedError()

    def play(self) -> TrialRecord:
        attempt = self._attempt
        with _with_no_rollback(), self._torn_down():
            with attempt.until_a_stage_breaks(), drafted(attempt, self._run.attempts):
                self._walk()
            self._show("stamp", self._stamp)
        if isinstance(self._stamped, Exception):
            raise self._stamped
        return self._stamped

    def _walk(self) -> None:
        attempt, stages = self._attempt, list(STAGES)
        if attempt.is_sandbox_only:
            attempt.provision()  # There is nothing to set up or to show. It only looks at the budget.
            stages = stages[2:]
            if attempt.failure:
                self._show("provision", partial(stage_state, attempt, "provision"))
        for name in stages:
            earlier = attempt.failure
            self._show(name, partial(self._work, name))
            if (failure := attempt.failure) and not earlier and failure.stage != name:
                # Only the score tells whether a turn that ended quietly was spoilt by its model's provider.
                amend(self._task_runs[failure.stage], failure_state(failure))
            if name in attempt.breaks:
                return

    def _show(self, stage: str, work: Callable[[], State[Any]]) -> None:
        attempt = self._attempt
        self._run.count_task_run()
        _run_stage(stage, attempt.trial.name + f" (attempt {attempt.number})" * (attempt.number > 1), work)

    def _work(self, stage: str) -> State[Any]:
        attempt, self._task_runs[stage] = self._attempt, _this_task_run()
        try:
            with attempt.stage(stage):
                STAGES[stage](attempt)
        except Exception:
            if stage not in attempt.breaks:
                raise
        return stage_state(attempt, stage)

    def _stamp(self) -> State[Any]:
        try:
            self._stamped = self._run.with_room(partial(self._attempt.stamp, self._run.attempts)) or StoppedError()
        except Exception as error:
            self._stamped = error
        return error_state(self._stamped) if isinstance(self._stamped, Exception) else Completed()

    @contextmanager
    def _torn_down(self) -> Iterator[None]:
        """It has a task only if it fails. The record is sealed by then, and the end of the run removes what is left."""
        try:
            yield
        finally:
            try:
                self._attempt.resources.close()
            except Exception as error:
                log.exception("%s could not be torn down.", self._attempt.trial.name)
                with best_effort("show a tear-down in Prefect"):
                    self._show("tear down", partial(error_state, error))


@contextmanager
def _with_no_rollback() -> Iterator[None]:
    """A task that fails rolls back those around it, and Prefect then shows them as a green `RolledBack`.

    A rollback stops at a transaction that is already committed.
    """
    with transaction(commit_mode=CommitMode.EAGER) as barrier:
        barrier.commit()
        yield


def _is_retried(_task: Task[Any, Any], _task_run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, RetriedError)


TRIAL_OPTIONS: dict[str, Any] = {
    "name": "trial",
    "retries": MOST_ATTEMPTS - 1,
    "retry_condition_fn": _is_retried,
    **UNCACHED,
}


def _trial_name() -> str:
    parameters = task_run.get_parameters()
    return str(parameters["run"].resolved.trials[parameters["position"]].name)


@task(task_run_name=_trial_name, **TRIAL_OPTIONS)
def trial(run: ActiveRun, position: int) -> State[Any]:
    """Ends in a state that is named for the trial's status."""
    if task_run.get_run_count() == 1:
        run.count_task_run()
    return next_attempt(run, position)


def next_attempt(run: ActiveRun, position: int) -> State[Any]:
    _put_the_label_first()
    planned = run.resolved.trials[position]
    try:
        if is_finished(earlier := run.attempts.of(planned.key)):
            record = earlier[-1]
        else:
            with run.room_for(planned, log_waiting):
                record = _ShownAttempt(run, Attempt(run.trial_context, planned, number=len(earlier) + 1)).play()
        is_settled = is_retried(record) or record.verdict.status in (Status.PASS, Status.SKIPPED)
        log_attempt(record, "" if is_settled else f"To repeat it: {run.how_to_rerun('--scenario', record.case.id)}")
        if is_retried(record):
            run.stop.pause(seconds_before_retry(record))
    except Exception as error:
        if not isinstance(error, HoldfireError):
            log.exception("%s has no record.", planned.name)
        return error_state(error)
    if is_retried(record):
        raise RetriedError(record.verdict.reason)
    return verdict_state(record.verdict)
