"""Progress on standard error: redrawn in place on a terminal, a line at a time elsewhere."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from holdfire.core.disk import writing_to
from holdfire.core.errors import DiskFullError
from holdfire.core.text import one_line
from holdfire.provenance.record import TrialRecord
from holdfire.trials.trial import Progress

_QUIET_SECONDS = 5
_MOST_ROWS = 12
_STYLES = {"pass": "green", "fail": "red"}


class LiveProgress(Progress):
    """Draws a run's progress on a terminal, or prints a line for each trial."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._lock = threading.Lock()
        self._spinner = Spinner("dots")
        self._activity, self._said_at = "", 0.0
        self._total = 0
        self._spent: Callable[[], str] = str
        self._running: dict[str, str] = {}
        self._ended: Counter[str] = Counter()

    def preparing(self, activity: str) -> None:
        is_new_topic = activity.partition(":")[0] != self._activity.partition(":")[0]
        self._activity = one_line(activity, 110)
        if not self._console.is_terminal and (is_new_topic or time.monotonic() - self._said_at > _QUIET_SECONDS):
            self._said_at = time.monotonic()
            self.noted(self._activity)

    def noted(self, line: str) -> None:
        with suppress(DiskFullError), writing_to("standard error"):  # The run may be stored on another disk.
            self._console.print(Text(line), soft_wrap=True)

    def spending(self, so_far: Callable[[], str]) -> None:
        self._spent = so_far

    def planned(self, trials: int) -> None:
        self._total = trials

    def stage_began(self, trial: str, stage: str) -> None:
        with self._lock:
            self._running[trial] = stage

    def attempt_ended(self, trial: str, record: TrialRecord, retried: bool) -> None:
        status = record.verdict.status.value
        with self._lock:
            self._running.pop(trial, None)
            self._ended[status] += not retried
            count = f"[{self._ended.total()}/{self._total}] "
        if retried or not self._console.is_terminal:
            note = f": {record.verdict.reason}; trying again" if retried else ""
            spent = f" ({so_far})" if (so_far := self._spent()) else ""
            self.noted(one_line(f"{count}{status} {trial}{note}") + spent)

    def draw(self) -> RenderableType:
        with self._lock:
            running, ended = list(self._running.items()), +self._ended
        if not self._total:
            self._spinner.update(text=Text(self._activity))
            return self._spinner
        tally = Text("  ").join(Text(f"{n} {status}", _STYLES.get(status, "yellow")) for status, n in ended.items())
        self._spinner.update(text=Text(f"{ended.total()}/{self._total}"))
        heading, rows = Table.grid(padding=(0, 2)), Table.grid(padding=(0, 2))
        heading.add_row(
            self._spinner, ProgressBar(self._total, ended.total(), width=30), tally, Text(self._spent(), "dim")
        )
        for trial, stage in running[:_MOST_ROWS]:
            rows.add_row(Text(f"  {stage:<9}", "dim"), Text(one_line(trial)))
        return Group(heading, rows)


@contextmanager
def live_progress() -> Iterator[LiveProgress]:
    console = Console(stderr=True)
    progress = LiveProgress(console)
    if not console.is_terminal:
        yield progress
        return
    with Live(console=console, get_renderable=progress.draw, refresh_per_second=6, transient=True):
        yield progress
