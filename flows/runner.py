"""Fans a run's trials out as tasks, a limited number at a time."""

from queue import SimpleQueue
from typing import Any

from prefect import tags
from prefect.futures import PrefectFuture

from holdfire.runs.active import ActiveRun
from holdfire.server.artifacts import tags_of
from holdfire.tasks.stages import trial
from holdfire.trials.attempt_store import is_finished


class Runner:
    """On this process's threads."""

    def __init__(self, active: ActiveRun) -> None:
        self.active = active
        self.jobs = active.resolved.jobs
        self.running: dict[int, PrefectFuture[Any]] = {}
        self._ended: SimpleQueue[int] = SimpleQueue()

    def submit(self, position: int) -> PrefectFuture[Any]:
        return trial.submit(self.active, position)

    def collect(self, position: int) -> None:
        """Called once the trial's task has ended."""

    def fan_out(self, positions: list[int]) -> None:
        """Returns or raises only once no trial is running."""
        try:
            for position in positions:
                self._await_fewer_than(self.jobs)
                if self.active.stop.requested:
                    break
                self._start(position)
            self._await_fewer_than(1)
        except BaseException:
            self.active.stop.request()
            for position, future in list(self.running.items()):
                future.wait()
                self.collect(position)
            raise

    def _start(self, position: int) -> None:
        with tags(*tags_of(self.active, [self.active.resolved.trials[position]])):
            self.running[position] = self.submit(position)
        self.running[position].add_done_callback(lambda _: self._ended.put(position))

    def _await_fewer_than(self, count: int) -> None:
        while len(self.running) >= count:
            self.collect(position := self._ended.get())
            self._require_record(position, self.running.pop(position))

    def _require_record(self, position: int, future: PrefectFuture[Any]) -> None:
        """Without one, say because the disk is full, later trials would only spend time and money for nothing."""
        active = self.active
        if active.stop.requested or is_finished(active.attempts.of(active.resolved.trials[position].key)):
            return
        try:
            future.result()
        except Exception as error:
            active.abandon(error)
