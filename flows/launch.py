"""Runs the evaluate flow for the command line, starting Prefect and the cluster side by side."""

import signal
from contextlib import ExitStack
from contextvars import copy_context
from types import FrameType
from typing import TYPE_CHECKING, Any

from holdfire.core.errors import HoldfireError, StoppedError
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.runs.resolved import ResolvedRun
from holdfire.server.prefect_server import Server, server_for_command
from holdfire.trials.progress import Progress

if TYPE_CHECKING:
    from holdfire.runs.active import ActiveRun


def launch(resolved: ResolvedRun, progress: Progress, parameters: dict[str, Any] | None = None) -> "ActiveRun":
    """Returns the evaluation with its report, even if it was interrupted after it began.

    `parameters` are what Prefect shows for a rerun or a resumption.
    """
    with ExitStack() as stack:
        server = stack.enter_context(server_for_command())
        from holdfire.runs.active import activate  # Slow imports, made while the server starts.

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        active = stack.enter_context(activate(resolved, progress))
        _stop_on_signals(active.stop)
        progress.preparing("starting Prefect and the cluster" if active.backends else "starting Prefect")
        copy_context().run(_run_flow, active, server, parameters or dict(resolved.request))
    return active


def _stop_on_signals(stop: Stop) -> None:
    """From here on a signal asks for a stop. An exception could land in the middle of cleaning up."""

    def request_stop(_number: int, _frame: FrameType | None) -> None:
        stop.request()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, request_stop)


def _run_flow(active: "ActiveRun", server: Server | None, parameters: dict[str, Any]) -> None:
    from prefect import Flow, tags
    from prefect.exceptions import TerminationSignal

    from holdfire.flows.evaluate import evaluate
    from holdfire.flows.execution import PREPARED
    from holdfire.flows.rerun import rerun, resume
    from holdfire.server.flow_ending import COMMAND_TAG
    from holdfire.server.tracking import await_task_runs, tracked_by

    PREPARED.set(active)
    chosen: Flow[..., Any] = resume if active.resolved.resumed else rerun if active.resolved.rerun_of else evaluate
    with tracked_by(server, active.stop), tags(COMMAND_TAG):
        active.stop.check()
        try:
            state = chosen(**parameters, return_state=True)
        except (TerminationSignal, Exception) as error:
            if active.report is None:
                stopped = isinstance(error, TerminationSignal)
                raise StoppedError if stopped else HoldfireError(f"Prefect failed: {one_line(str(error))}") from error
            return  # Only Prefect's view of the run is at stake.
        await_task_runs(state, active.task_runs, server, hurried=active.stop.requested)
    if active.breakage:
        raise active.breakage
    if active.report is None:
        state.result()
        raise HoldfireError(f"The flow ended as {state.name}: {state.message}")
