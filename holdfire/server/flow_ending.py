"""The state that a flow ends in, so that the list of runs shows the gate."""

from typing import TypeVar, cast

from prefect import get_run_logger
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Completed, Crashed, Failed

from holdfire.core.disk import full_disk_behind
from holdfire.core.errors import HoldfireError, InvalidInputError, StoppedError, as_holdfire_error
from holdfire.core.status import Gate

T = TypeVar("T")

INFRASTRUCTURE_FAILURE = "INFRA_FAILURE"
REGRESSION = "REGRESSION"
COMMAND_TAG = "command-line"

# Prefect's UI colours a state by its type: green, grey, red and orange. Only GO_CANDIDATE may look like success.
_STATES = {
    Gate.GO_CANDIDATE: Completed,
    Gate.REVIEW: Cancelled,
    Gate.NO_GO: Failed,
    REGRESSION: Failed,
    INFRASTRUCTURE_FAILURE: Crashed,
}


def outcome_of(gate: Gate, lost_trials: bool) -> str:
    """The name of the state for a flow that came to its end."""
    return INFRASTRUCTURE_FAILURE if lost_trials and gate is not Gate.NO_GO else gate.value


def ended(result: T, outcome: str, message: str, awaited: bool = False) -> T:
    """What a flow returns. Called from Python, a flow completes whatever the gate, and the caller gets `result`.

    An `awaited` flow has a caller that reads its state.
    """
    state = _STATES[outcome] if awaited or _is_unattended() else Completed
    return cast(T, state(name=outcome, message=message, data=result if state is Completed else None))


def broke_off(error: Exception, awaited: bool = False) -> object:
    """What a flow returns in place of raising, which would look like NO_GO. A caller in Python gets the error."""
    if not (awaited or _is_unattended()):
        raise error
    if not isinstance(error, HoldfireError):
        error = full_disk_behind(error) or error
    if not isinstance(error, HoldfireError):
        get_run_logger().error("The flow broke off.", exc_info=error)
        error = as_holdfire_error(error)
    if isinstance(error, StoppedError):
        return Cancelled(name="INTERRUPTED", message=str(error), data=error)
    name = "INVALID_INPUT" if isinstance(error, InvalidInputError) else INFRASTRUCTURE_FAILURE
    return Crashed(name=name, message=str(error), data=error)


def _is_unattended() -> bool:
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    return run is not None and (run.deployment_id is not None or COMMAND_TAG in run.tags)
