"""A Dask worker's side of a run. It has its own engine and cluster, and posts its records on the scheduler."""

import asyncio
import pickle
import shutil
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import Any

from distributed import Client, get_client
from prefect import task
from prefect.client.schemas import State

from holdfire import __version__
from holdfire.core.errors import HoldfireError, StoppedError
from holdfire.core.logs import best_effort
from holdfire.core.owner import make_scratch
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.runs.active import ActiveRun
from holdfire.runs.backends import open_backends
from holdfire.runs.dask_board import Board, BoardAttemptStore, is_cut_off
from holdfire.runs.resolved import ResolvedRun
from holdfire.tasks.stages import TRIAL_OPTIONS, next_attempt
from holdfire.trials.context import BackendInfo
from holdfire.trials.trial import Progress

_SILENT_SECONDS = 60

_opening = threading.RLock()
_under_way: set[tuple[str, int]] = set()
_open: dict[str, tuple[ActiveRun, threading.Thread]] = {}


@task(task_run_name="{name}", **TRIAL_OPTIONS)
def trial_on_worker(run_id: str, position: int, name: str) -> State[Any]:
    # Dask is sent a task's own code, with the globals that it names. A plain function goes by its name.
    return _play(run_id, position)


def _play(run_id: str, position: int) -> State[Any]:
    client, began = get_client(), datetime.now(UTC)
    with _opening:
        run = _active_run(client, run_id)
        _under_way.add((run_id, position))
    try:
        state = next_attempt(run, position)
        # The trial has moved to another worker, as the same task run, and Prefect shows the state with the later time.
        return state.model_copy(update={"timestamp": began}) if is_cut_off(client) else state
    finally:
        _under_way.discard((run_id, position))


async def join_run(run_id: str, dask_worker: Any) -> BackendInfo | str:
    """What this worker's backends are, or why it has none. Async, so that it goes on answering the scheduler."""
    try:
        return (await asyncio.to_thread(lambda: _active_run(dask_worker._get_client(), run_id))).backend_info
    except HoldfireError as error:
        return str(error)


async def leave_run(run_id: str) -> None:
    if opened := _open.get(run_id):
        opened[0].stop.request()
        await asyncio.to_thread(opened[1].join)


def _active_run(client: Client, run_id: str) -> ActiveRun:
    with _opening:
        if run_id not in _open:
            board, stop = Board(client, run_id), Stop()
            if board.beat is None:
                raise StoppedError
            if (version := board.get("version")) != __version__:
                raise HoldfireError(f"It has Holdfire {__version__}, and the flow has {version}.")
            resolved: ResolvedRun = pickle.loads(board.resolved)
            with ExitStack() as stack:
                opening = open_backends(resolved, run_id, Settings().cache, stop, lambda _: None)
                backends = None if resolved.request.no_exec else stack.enter_context(opening)
                stack.callback(shutil.rmtree, scratch := make_scratch(), ignore_errors=True)
                run = ActiveRun(resolved, run_id, backends, stop, Progress())
                if (site := board.get("site")) not in (None, run.backend_info.site):
                    raise HoldfireError(f"A Dask worker that joined late runs on {run.backend_info.site}, not {site}.")
                run.attempts = BoardAttemptStore(board, scratch)
                closer = threading.Thread(target=_close_when_over, args=(run, board, stack.pop_all()))
            _open[run_id] = run, closer
            closer.start()
        return _open[run_id][0]


def _close_when_over(run: ActiveRun, board: Board, resources: ExitStack) -> None:
    """A flow that was killed says nothing, so silence ends the run here too."""
    beat, heard_at = None, time.monotonic()
    with best_effort("hear from the flow"), suppress(StoppedError):
        while time.monotonic() - heard_at < _SILENT_SECONDS:
            run.stop.pause(0.5)
            if (now := board.beat) is None:
                break
            beat, heard_at = now, heard_at if now == beat else time.monotonic()
    run.stop.request()
    with _opening, resources:
        Stop().wait_for(lambda: all(run_id != run.run_id for run_id, _ in list(_under_way)), _SILENT_SECONDS)
        del _open[run.run_id]
