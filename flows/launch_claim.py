"""Runs the reproduce flow for the command line."""

from contextvars import copy_context

from holdfire.claims.intake import Intake
from holdfire.provenance.reproduction import Reproduction
from holdfire.server.prefect_server import Server, server_for_command


def launch_reproduction(intake: Intake) -> Reproduction:
    with server_for_command() as server:
        return copy_context().run(_run_flow, intake, server)


def _run_flow(intake: Intake, server: Server | None) -> Reproduction:
    from prefect import tags  # Slow imports, made while the server starts.

    from holdfire.flows.reproduce import PREPARED, STAGES, reproduce
    from holdfire.server.tracking import await_task_runs, tracked_by

    PREPARED.set(intake)
    with tracked_by(server), tags(intake.provenance.label.value):
        state = reproduce.with_options(flow_run_name=intake.id)(**dict(intake.request), return_state=True)
        if state.is_completed():
            await_task_runs(state, STAGES, server)
        reproduction: Reproduction = state.result()
    return reproduction
