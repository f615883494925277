"""What a flow does first: say which process runs it, and fetch the team's keys."""

import json
import os
from collections.abc import Iterator
from typing import Any

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import FlowRun, State
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Crashed

from holdfire.core.logs import best_effort, log_to
from holdfire.core.owner import current_owner, is_gone
from holdfire.core.settings import Settings
from holdfire.server.flow_ending import INFRASTRUCTURE_FAILURE

_OWNER_LABEL = "holdfire.owner"
_HOST_LABEL = "holdfire.host"
_CARRY_ON_LABEL = "holdfire.carry-on"
_RESUME_LABEL = "holdfire.resume"
_RESTARTS_LABEL = "holdfire.restarts"
_MOST_RESTARTS = 2
_SECRET_PREFIX = "holdfire-"
_OWN_SECRETS = ("SIGNING_KEY", "WEBHOOK_URL")
_PAGE = 200


def this_flow_run() -> tuple[SyncPrefectClient, FlowRun]:
    context = FlowRunContext.get()
    assert context and context.flow_run and isinstance(context.client, SyncPrefectClient), "it is called in a flow"
    return context.client, context.flow_run


def check_in() -> None:
    client, flow_run = this_flow_run()
    with best_effort("label the flow run"):
        client.update_flow_run_labels(flow_run.id, {_OWNER_LABEL: current_owner(), _HOST_LABEL: os.uname().nodename})
    if flow_run.deployment_id:  # The process is the flow's own, and so is its environment.
        log_to(Settings().home)
        load_secrets(client)
        with best_effort("close abandoned flow runs"):
            close_abandoned(client)


def is_cancelled() -> bool:
    """Whether someone has cancelled this flow run. False if the server is away."""
    client, flow_run = this_flow_run()
    with best_effort("ask whether the flow run was cancelled"):
        state = client.read_flow_run(flow_run.id).state
        return state is not None and (state.is_cancelling() or state.is_cancelled())
    return False


def load_secrets(client: SyncPrefectClient) -> None:
    """The Secret block holdfire-openai-api-key becomes OPENAI_API_KEY, unless the worker has set that.

    A reference in prefect.yaml would be resolved when deploying, and the key stored in the deployment as plain text.
    """
    query = {
        "block_types": {"slug": {"any_": ["secret"]}},
        "block_documents": {"name": {"like_": _SECRET_PREFIX}},
        "include_secrets": True,
    }
    for block in client.request("POST", "/block_documents/filter", json=query).json():
        if block["name"].startswith(_SECRET_PREFIX) and (value := block["data"].get("value")) is not None:
            variable = block["name"].removeprefix(_SECRET_PREFIX).upper().replace("-", "_")
            variable = f"HOLDFIRE_{variable}" if variable in _OWN_SECRETS else variable
            os.environ[variable] = os.environ.get(variable) or str(value)


def carry_on_if_killed(parameters: dict[str, str]) -> None:
    """Asks for another run of this deployment, with these parameters, should this one's process be found dead."""
    client, flow_run = this_flow_run()
    with best_effort("ask for the night to be carried on"):
        client.update_flow_run_labels(flow_run.id, {_CARRY_ON_LABEL: json.dumps(parameters)})


def resume_if_killed(command: str) -> None:
    """Leaves the command for the flow run's last state, should its process be found dead."""
    client, flow_run = this_flow_run()
    client.update_flow_run_labels(flow_run.id, {_RESUME_LABEL: command})


def close_abandoned(client: SyncPrefectClient) -> None:
    """Prefect shows a killed flow as running for ever. Ends those whose process on this machine is gone."""
    for flow_run in _abandoned(client, {"type": {"any_": ["RUNNING", "CANCELLING"]}}):
        killed = flow_run.state is not None and flow_run.state.is_running()
        _close(client, flow_run, killed)
        if killed:
            _carry_on(client, flow_run)
    # A worker that outlives the flow ends its flow run, but leaves its tasks running and does not say what to do.
    for flow_run in _abandoned(client, {"name": {"any_": ["Crashed"]}}):
        if _RESUME_LABEL in flow_run.labels:
            _close(client, flow_run, killed=True)


def _abandoned(client: SyncPrefectClient, state: dict[str, Any]) -> Iterator[FlowRun]:
    query = {"flow_runs": {"state": state}, "sort": "START_TIME_DESC", "limit": _PAGE}
    for found in client.request("POST", "/flow_runs/filter", json=query).json():
        flow_run = FlowRun.model_validate(found)
        if flow_run.labels.get(_HOST_LABEL) == os.uname().nodename and is_gone(str(flow_run.labels.get(_OWNER_LABEL))):
            yield flow_run


def _close(client: SyncPrefectClient, flow_run: FlowRun, killed: bool) -> None:
    command = flow_run.labels.get(_RESUME_LABEL, "holdfire resume")
    message = f"Its process is gone. The finished trials are stored, and `{command}` runs the rest."
    state: State[Any] = Crashed(name=INFRASTRUCTURE_FAILURE, message=message) if killed else Cancelled(message=message)
    with best_effort("close the task runs of an abandoned flow run"):
        _close_task_runs(client, flow_run)
    client.set_flow_run_state(flow_run.id, state, force=True)


def _close_task_runs(client: SyncPrefectClient, abandoned: FlowRun) -> None:
    query = {
        "flow_runs": {"id": {"any_": [str(abandoned.id)]}},
        "task_runs": {"state": {"type": {"any_": ["RUNNING"]}}},
    }
    for found in client.request("POST", "/task_runs/filter", json=query).json():
        client.set_task_run_state(
            found["id"], Cancelled(name="INTERRUPTED", message="Its process is gone."), force=True
        )


def _carry_on(client: SyncPrefectClient, killed: FlowRun) -> None:
    parameters, restarts = killed.labels.get(_CARRY_ON_LABEL), int(killed.labels.get(_RESTARTS_LABEL, 0))
    if killed.deployment_id and parameters and restarts < _MOST_RESTARTS:
        client.create_flow_run_from_deployment(
            killed.deployment_id,
            parameters=json.loads(str(parameters)),
            labels={_RESTARTS_LABEL: restarts + 1},
            idempotency_key=f"after-{killed.id}",
        )
