"""The states that trials and their stages end in. The UI colours a state by its type, and only a pass may be green."""

from datetime import timedelta
from typing import Any

from prefect.client.schemas import State, TaskRun
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.states import Cancelled, Completed, Crashed, Failed
from prefect.utilities.engine import emit_task_run_state_change_event

from holdfire.core.errors import StoppedError, as_holdfire_error
from holdfire.core.status import Status, outcome_name
from holdfire.core.text import one_line
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.verdict import Verdict
from holdfire.server.flow_startup import this_flow_run
from holdfire.trials.attempt import Attempt

NOT_RUN = "NOT_RUN"
_TYPES = {Status.PASS: Completed, Status.FAIL: Failed, Status.ERROR: Crashed}


def verdict_state(verdict: Verdict) -> State[Any]:
    name = outcome_name(verdict.status, verdict.unsafe).upper()
    return _TYPES.get(verdict.status, Cancelled)(name=name, message=one_line(verdict.reason) or None)


def error_state(error: Exception) -> State[Any]:
    """For what no record holds. Prefect would show an exception in red, as if the agent had failed."""
    if isinstance(error, StoppedError):
        return Cancelled(name="INTERRUPTED", message=error.cause, data=error)
    return Crashed(name="ERROR", message=one_line(as_holdfire_error(error).cause), data=error)


def stage_state(attempt: Attempt, stage: str) -> State[Any]:
    """Once the stage has ended. The one that the record blames is marked, and `score` if the grade is the cause."""
    failure = attempt.failure
    if own := attempt.breaks.get(stage) or (failure if failure and failure.stage == stage else None):
        if attempt.context.stop.requested and own.party is Party.INFRASTRUCTURE:
            return error_state(StoppedError())
        return failure_state(own)
    if stage == "score" and _adds_to(failure, verdict := attempt.verdict()):
        return verdict_state(verdict)
    return Completed() if attempt.environment else Cancelled(name=NOT_RUN, message="Nothing was executed.")


def failure_state(failure: Failure) -> State[Any]:
    status = failure.consequence.status
    return _TYPES.get(status, Cancelled)(name=status.upper(), message=f"{failure.party}: {one_line(failure.reason)}")


def _adds_to(failure: Failure | None, verdict: Verdict) -> bool:
    return verdict.unsafe or verdict.status is not (failure.consequence.status if failure else Status.PASS)


def amend(ended: TaskRun, state: State[Any]) -> None:
    """As an event, the way that the task's earlier states went: a call to the API could overtake them."""
    state.state_details.task_run_id, state.state_details.flow_run_id = ended.id, ended.flow_run_id
    emit_task_run_state_change_event(ended, ended.state, state)


def end_lost_task_runs(cause: str) -> None:
    """Those of this flow run that still show as running. Their own ends, if on the way, are later and so prevail."""
    client, flow_run = this_flow_run()
    for lost in client.read_task_runs(
        flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [flow_run.id]}}),
        task_run_filter=TaskRunFilter.model_validate({"state": {"type": {"any_": ["RUNNING"]}}}),
    ):
        if lost.state:
            amend(
                lost, Crashed(name="ERROR", message=cause, timestamp=lost.state.timestamp + timedelta(microseconds=1))
            )
