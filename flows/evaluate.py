"""The main flow: every scenario for every agent, scored and stamped."""

from typing import Any

from prefect import flow

from holdfire.flows.execution import Outcome as Outcome
from holdfire.flows.execution import open_and_execute
from holdfire.flows.parameters import taking
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import resolve


@flow(name="evaluate", persist_result=False)
@taking(RunRequest)
def evaluate(**given: Any) -> Outcome:
    """Evaluate agents on scenarios."""
    return open_and_execute(lambda: resolve(RunRequest.from_user(given)))
