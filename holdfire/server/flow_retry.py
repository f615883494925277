"""Retry in the Prefect UI, which runs a flow once more under the id and the name of a flow run that has ended."""

from typing import Any

from prefect import get_run_logger
from prefect.client.schemas import State
from prefect.runtime import flow_run as current

from holdfire.server.flow_startup import this_flow_run


def name_to_keep() -> str | None:
    """For naming a flow run, which Prefect does each time just before it runs."""
    return current.get_name() if current.get_run_count() else None


def hand_retry_on() -> State[Any] | None:
    """If this flow run had ended before, starts a new one with its parameters, and returns the state that it had.

    A flow run stands for one run or one night. Otherwise a later pass would take the place of its NO_GO.
    """
    client, flow_run = this_flow_run()
    if flow_run.deployment_id is None or flow_run.run_count < 2:
        return None
    endings = [state for state in client.read_flow_run_states(flow_run.id) if state.is_final()]
    if not endings:  # Its worker was stopped, and put it back in the queue.
        return None
    new = client.create_flow_run_from_deployment(
        flow_run.deployment_id,
        parameters=flow_run.parameters,
        job_variables=flow_run.job_variables,
        idempotency_key=f"retry-{flow_run.run_count}-of-{flow_run.id}",
    )
    get_run_logger().info("Retry started the flow run %s, with the same parameters. This one keeps its result.", new.id)
    ending = max(endings, key=lambda state: state.timestamp)
    return State(type=ending.type, name=ending.name, message=ending.message)
