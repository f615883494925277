"""Points this process's Prefect client at a server, and sees that the server has heard everything."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from prefect.client.orchestration import get_client
from prefect.client.schemas import State
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import PREFECT_API_URL, temporary_settings

from holdfire.core.errors import HoldfireError
from holdfire.core.logs import best_effort
from holdfire.core.proxies import proxy_for, through
from holdfire.core.waiting import Stop
from holdfire.server.prefect_server import OwnServer, Server

_FLUSH_SECONDS = 120
_HURRIED_FLUSH_SECONDS = 2.5
_ENDED = ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]


@contextmanager
def tracked_by(server: Server | None, stop: Stop | None = None) -> Iterator[None]:
    """Waits for the server. With none of our own, Prefect's settings already name one."""
    if server is None:
        _check_users_server()
        yield
        return
    server.await_ready(stop or Stop())
    with temporary_settings({"api.url": server.api_url, "api.auth_string": server.credentials, "api.key": None}):
        yield


def await_task_runs(ending: State[Any], expected: int, server: Server | None, hurried: bool = False) -> None:
    """Task states travel as events, and a server that is stopped with events in its queue loses them."""
    if (flow_run_id := ending.state_details.flow_run_id) is None:
        return
    timeout = _HURRIED_FLUSH_SECONDS if hurried else _FLUSH_SECONDS
    query = {"flow_runs": {"id": {"any_": [str(flow_run_id)]}}, "task_runs": {"state": {"type": {"any_": _ENDED}}}}
    APILogWorker.drain_all(timeout=timeout / 4)
    with get_client(sync_client=True) as client:

        def recorded() -> bool:
            return bool(client.request("POST", "/task_runs/count", json=query).json() >= expected)

        with best_effort("wait for Prefect"):  # The records are stored. Only Prefect's view of them is at stake.
            if not isinstance(server, OwnServer) or Stop().wait_for(recorded, timeout, interval=0.2):
                EventsWorker.drain_all(timeout=timeout / 4)
                return
    print("holdfire: Prefect may be missing some task runs. The run's own records are complete.", file=sys.stderr)


def _check_users_server() -> None:
    with get_client(sync_client=True) as client:
        try:
            client.request("POST", "/flows/count", json={})
        except Exception as error:
            address, route = PREFECT_API_URL.value(), ""
            with suppress(ValueError):
                route = through(proxy_for(address))
            raise HoldfireError(
                f"The Prefect server at {address} cannot be used{route}: {(str(error) or repr(error)).splitlines()[0]}",
                "Start it and check PREFECT_API_AUTH_STRING or PREFECT_API_KEY. "
                "Or unset PREFECT_API_URL, and Holdfire will run a server of its own.",
            ) from error
