"""Runs a flow for a command, which opens what the flow will work on while Prefect starts.

So bad input is refused before Prefect is up, and the cluster boots meanwhile. Importing this does not import Prefect.
"""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from types import FrameType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from holdfire.core.disk import full_disk_behind, full_disk_in
from holdfire.core.errors import DiskFullError, HoldfireError
from holdfire.core.logs import log_to
from holdfire.core.settings import Settings
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.runs.resolved import ResolvedRun
from holdfire.server.prefect_server import Server, full_disk_of_server, server_for_command
from holdfire.trials.trial import Progress

if TYPE_CHECKING:
    from prefect import Flow
    from prefect.client.schemas import State

    from holdfire.runs.active import ActiveRun


class Opened(Protocol):
    """A run, a night or a claim, read and checked."""

    task_runs: int
    """How many tasks its flow has run."""


OpenedT = TypeVar("OpenedT", bound=Opened)


@dataclass(frozen=True)
class Launcher:
    """Calls flows against one server: None if the user's Prefect settings name it."""

    server: Server | None

    def call(self, flow: "Flow[[OpenedT], Any]", opened: OpenedT, stop: Stop | None = None) -> "State[Any]":
        """The flow's last state. Raises KeyboardInterrupt for a signal, and HoldfireError if Prefect itself fails."""
        return copy_context().run(self._call, flow, opened, stop or Stop())

    def _call(self, flow: "Flow[[OpenedT], Any]", opened: OpenedT, stop: Stop) -> "State[Any]":
        from prefect import tags
        from prefect.exceptions import TerminationSignal

        from holdfire.server.flow_ending import COMMAND_TAG
        from holdfire.server.tracking import await_task_runs, tracked_by

        with tracked_by(self.server, stop), tags(COMMAND_TAG):
            stop.check()
            try:
                state: State[Any] = flow(opened, return_state=True)
            except TerminationSignal:
                raise KeyboardInterrupt from None
            except Exception as error:
                full = full_disk_in(str(error), "Prefect's database") or self._full_disk()
                raise full or HoldfireError(f"Prefect failed: {one_line(str(error))}") from error
            await_task_runs(state, opened.task_runs, self.server, hurried=stop.requested or bool(self._full_disk()))
        return state

    def _full_disk(self) -> DiskFullError | None:
        """A server with no room answers only that it has failed."""
        return full_disk_of_server(Settings().home / "prefect") if self.server else None


@contextmanager
def launch() -> Iterator[Launcher]:
    """Returns at once. Import flows inside it: Prefect reads its settings only once, and the import is slow."""
    log_to(Settings().home)
    with server_for_command() as server:
        _on_signals(signal.default_int_handler, signal.SIGTERM, signal.SIGHUP)
        yield Launcher(server)


def launch_run(resolved: ResolvedRun, progress: Progress, parameters: dict[str, Any] | None = None) -> "ActiveRun":
    """Returns the run with its report, even if it was interrupted after it began.

    `parameters` are what Prefect shows for a rerun or a resumption.
    """
    try:
        return _launch_run(resolved, progress, parameters)
    except (DiskFullError, OSError) as error:
        if resolved.resumed and (full := full_disk_behind(error)):
            from holdfire.runs.active import how_to_resume

            raise full.mended_by(how_to_resume(resolved, resolved.resumed.plan.run_id)) from error
        raise


def _launch_run(resolved: ResolvedRun, progress: Progress, parameters: dict[str, Any] | None) -> "ActiveRun":
    with launch() as launcher:
        from holdfire.runs.active import activate

        with activate(resolved, progress) as run:
            # From here on an exception could land in the middle of cleaning up.
            _on_signals(lambda *_: run.stop.request(), signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
            progress.preparing("starting Prefect" + " and the cluster" * bool(run.backends and run.backends.clusters))
            from holdfire.flows.execution import flow_for

            try:
                launcher.call(flow_for(run, parameters), run, run.stop).result()
            except (KeyboardInterrupt, Exception):
                if run.breakage is None and run.report is None:  # Otherwise only Prefect's view of it is at stake.
                    raise
    if run.breakage:
        raise run.breakage
    return run


def _on_signals(handler: Callable[[int, FrameType | None], object], *numbers: signal.Signals) -> None:
    for number in numbers:
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handler)
