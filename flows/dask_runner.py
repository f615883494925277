"""Runs a flow's trials on Dask workers, and gathers their records in its one store."""

import itertools
import logging
import math
import pickle
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from prefect.futures import PrefectFuture

from holdfire import __version__
from holdfire.core.errors import DiskFullError, HoldfireError, InfrastructureError, InvalidInputError
from holdfire.core.logs import best_effort
from holdfire.core.status import Status
from holdfire.core.text import one_line
from holdfire.flows.execution import Runner
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run
from holdfire.runs.active import ActiveRun
from holdfire.runs.costs import charge_for
from holdfire.server.task_states import end_lost_task_runs
from holdfire.trials.attempt_store import is_retried
from holdfire.trials.context import BackendInfo
from holdfire.trials.replayed import store_traffic
from holdfire.trials.trial import Trial

try:
    from distributed import Client
    from prefect_dask.task_runners import DaskTaskRunner

    from holdfire.runs.dask_board import Board, Posted
    from holdfire.tasks.dask_worker import join_run, leave_run, trial_on_worker
except ImportError as missing:
    raise HoldfireError("--dask needs prefect-dask.", "Install Holdfire with its `dask` extra.") from missing

_WORKER_SECONDS = 120
_MOST_LOCAL_WORKERS = 64


class DaskRunner(Runner):
    """Submits trials to Dask, and copies the records that its workers post into the run's store."""

    def __init__(self, run: ActiveRun, task_runner: DaskTaskRunner, board: Board) -> None:
        super().__init__(run)
        client: Client = task_runner.client
        self.jobs = run.resolved.request.jobs or sum(client.nthreads().values())
        self._task_runner = task_runner
        self._board = board
        self._gathering = threading.Lock()
        self.workers = set(client.nthreads())
        """All that the run has had."""

    def submit(self, position: int) -> PrefectFuture[Any]:
        run, trial = self.run, self.run.resolved.trials[position]
        for record in run.attempts.of(trial.key):
            self._board.post(Posted(record))
        run.progress.stage_began(trial.name, "on Dask")
        parameters = {"run_id": run.run_id, "position": position, "name": trial.name}
        return self._task_runner.submit(trial_on_worker, parameters)

    def collect(self, position: int) -> None:
        with suppress(DiskFullError):  # It has stopped the run, and the other trials are still to be waited for.
            self.run.with_room(partial(self._gather, position))

    def _gather(self, position: int) -> None:
        run, trial = self.run, self.run.resolved.trials[position]
        with self._gathering:
            for record in self._news(trial):
                run.attempts.keep(record)
                charge_for(record, run.ledger)
                run.count_task_run(len(record.stages) + (record.attempt == 1))
                run.progress.attempt_ended(trial.name, record, is_retried(record))
            self._board.forget(trial.key)

    def draft_failures(self) -> None:
        """The scheduler may die with the flow, and a failure must outlive both."""
        for position in list(self.running):
            with self._gathering:
                for record in self._news(self.run.resolved.trials[position]):
                    if record.verdict.status is Status.FAIL:
                        self.run.attempts.keep_draft(record)

    def _news(self, trial: Trial) -> Iterator[TrialRecord]:
        attempts = self.run.attempts
        for record, files in self._board.posted(trial.key)[len(attempts.of(trial.key)) :]:
            for name in record.files.keys() & files.keys():
                store_traffic(attempts.directory / name, files[name])
            yield record

    def abandon(self, cause: str) -> None:
        self.run.abandon(InfrastructureError(cause))
        for future in list(self.running.values()):
            cast(Any, future).wrapped_future.cancel()


@contextmanager
def on_dask(run: ActiveRun) -> Iterator[Runner]:
    resolved, where, ended = run.resolved, str(run.resolved.request.dask), threading.Event()
    with _task_runner(where, resolved.jobs) as task_runner:
        client = _connect(task_runner, where)
        board = Board(client, run.run_id)
        resumed = resolved.resumed and Run(Path(), resolved.resumed.plan)
        board.set("resolved", pickle.dumps(replace(resolved, resumed=resumed)))
        board.set("version", __version__)
        board.set("beat", 0)
        runner = DaskRunner(run, task_runner, board)
        beating = threading.Thread(target=_beat, args=(runner, client, board, ended), name="beat", daemon=True)
        beating.start()
        try:
            run.backend_info = _common_info(client.run(join_run, run.run_id))
            board.set("site", run.backend_info.site)
            yield runner
        except OSError as error:
            raise InfrastructureError(f"Dask at {where} was lost: {one_line(str(error))}") from error
        finally:
            ended.set()
            beating.join()
            with best_effort("leave Dask"):  # The scheduler may be gone. Its workers then stop by themselves.
                board.clear()
                if runner.workers - client.run(leave_run, run.run_id, on_error="ignore").keys():
                    end_lost_task_runs("Its Dask worker was lost.")


def _beat(runner: DaskRunner, client: Client, board: Board, ended: threading.Event) -> None:
    """Tells the workers that the flow is alive and wants them to go on."""
    had_workers_at = time.monotonic()
    for beat in itertools.count(1):
        if ended.wait(0.5):
            return
        with best_effort("reach Dask"):
            board.set("beat", None if runner.run.stop.requested else beat)
            runner.draft_failures()
            runner.workers.update(workers := client.nthreads())
            had_workers_at = time.monotonic() if workers else had_workers_at
        if time.monotonic() - had_workers_at > (1 if runner.run.stop.requested else _WORKER_SECONDS):
            runner.abandon("Dask has no worker left.")


def _task_runner(where: str, jobs: int) -> DaskTaskRunner:
    if not where.isdecimal():
        return DaskTaskRunner(address=where, client_kwargs={"timeout": 10})
    if not 0 < int(where) <= _MOST_LOCAL_WORKERS:
        raise InvalidInputError(f"--dask cannot start {where} workers.", f"Ask for 1 to {_MOST_LOCAL_WORKERS}.")
    workers = {"n_workers": int(where), "threads_per_worker": math.ceil(jobs / int(where)), "memory_limit": 0}
    private = {"host": "127.0.0.1", "security": True, "dashboard_address": None, "silence_logs": logging.CRITICAL}
    return DaskTaskRunner(
        cluster_kwargs={**workers, **private, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    )


def _connect(runner: DaskTaskRunner, where: str) -> Client:
    try:
        runner.client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InfrastructureError(
            f"Dask at {where} has no worker to offer: {one_line(str(error))}",
            "Give the address of a scheduler with workers, such as tcp://scheduler:8786, or a number.",
        ) from error
    return runner.client


def _common_info(answers: dict[str, BackendInfo | str]) -> BackendInfo:
    for worker, answer in answers.items():
        if isinstance(answer, str):
            raise HoldfireError(f"The Dask worker {worker} cannot run trials: {answer}")
    infos = [answer for _, answer in sorted(answers.items()) if isinstance(answer, BackendInfo)]
    if len(kinds := {it.site for it in infos}) > 1:
        raise InvalidInputError(
            f"The Dask workers would run on {' and '.join(sorted(kinds))}, which are never pooled.",
            "Give every worker the same settings.",
        )
    first = infos[0]
    others = sorted({str(it.sandbox_image) for it in infos if it.sandbox_image != first.sandbox_image})
    note = f"Other Dask workers had other builds of the default image: {', '.join(others)}."
    return replace(first, notes=first.notes + (note,) * bool(others))
