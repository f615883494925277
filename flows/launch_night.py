"""Runs the nightly flow for the command line."""

import signal
from contextvars import copy_context
from typing import TYPE_CHECKING

from holdfire.core.errors import HoldfireError, StoppedError
from holdfire.nightly.account import Night
from holdfire.nightly.plan import NightPlan
from holdfire.server.prefect_server import Server, server_for_command

if TYPE_CHECKING:
    from holdfire.nightly.run import NightlyRun, Watch


def launch_night(plan: NightPlan, begun: Night | None, watch: "Watch") -> Night:
    """Returns the night even if it was cut short after it began."""
    with server_for_command() as server:
        from holdfire.nightly.run import NightlyRun  # Slow imports, made while the server starts.

        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        nightly_run = NightlyRun(plan, begun, watch)
        copy_context().run(_run_flow, nightly_run, server)
    return nightly_run.night


def _run_flow(nightly_run: "NightlyRun", server: Server | None) -> None:
    from prefect import tags
    from prefect.exceptions import TerminationSignal

    from holdfire.flows.nightly import PREPARED_SHIFT, nightly
    from holdfire.server.flow_ending import COMMAND_TAG
    from holdfire.server.tracking import await_task_runs, tracked_by

    PREPARED_SHIFT.set(nightly_run)
    request = nightly_run.plan.request
    with tracked_by(server), tags(COMMAND_TAG):
        try:
            state = nightly(**request.model_dump(exclude_unset=True), return_state=True)
        except (KeyboardInterrupt, TerminationSignal):
            if not nightly_run.task_runs:
                raise StoppedError from None
            return
        except Exception as error:  # Prefect itself failed. What the night found is stored, and is still printed.
            nightly_run.note_problem("flow", error)
            return
        await_task_runs(state, nightly_run.task_runs, server)
        if not nightly_run.task_runs:
            state.result()
        if not all(agent.finished for agent in nightly_run.night.agents):
            nightly_run.note_problem("flow", HoldfireError(f"It ended as {state.name}: {state.message}"))
