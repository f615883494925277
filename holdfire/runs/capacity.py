"""Shares this machine among all the runs on it, first come, first served.

A ticket is the name of an abstract Unix socket. So every user and home sees it, it needs no file, and the kernel takes
it back when its process ends, however that happens. Nothing connects to one.
"""

import os
import re
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from holdfire.core.owner import is_suspended
from holdfire.core.pressure import Pressure
from holdfire.core.text import listed
from holdfire.core.waiting import Stop
from holdfire.runs.lineup import NODE_MB, default_jobs
from holdfire.trials.trial import Trial

Tell = Callable[[str], None]

_PREFIX = "holdfire"
_LOOK_SECONDS = 0.25
_LOOKING_SHARE = 0.01
"""Of a core, for each that waits."""
_BUSY_PERCENT = 85
"""From here to 100, the room for trials shrinks to one for each core."""
_INOTIFY_A_TRIAL, _INOTIFY_FOR_THE_REST = 8, 32
_STARTING_SECONDS = 60


@dataclass(frozen=True)
class Demand:
    """What one trial takes of the machine."""

    one_of: int
    """How many like it fit at a time."""
    memory_mb: int = 0
    has_pods: bool = False


@dataclass(frozen=True, order=True)
class Ticket:
    """A place in the queue: of a trial, of a run that has a cluster, or of one that waits to have one."""

    since_ns: int
    pid: int
    kind: str
    run: str
    one_of: int = 1


class Admission:
    """Lets one run's trials onto the machine, and notes once each thing that they wait for."""

    def __init__(self, run_id: str, jobs: int, stop: Stop, note: Tell) -> None:
        self._run_id, self._jobs, self._stop, self._note = run_id, jobs, stop, note
        self._first_to_wait: dict[str, object] = {}

    def of(self, trial: Trial, tell: Tell = lambda _: None) -> AbstractContextManager[None]:
        def waiting(what: str) -> None:
            if self._first_to_wait.setdefault(what, mark := object()) is mark:
                self._note(f"Trials are {what}.")
            tell(what)

        own, agent = trial.scenario.needs_own_node, trial.agent
        # A run that was given more jobs than the default may fill the machine with that many.
        one_of = max(self._jobs, default_jobs([agent], own))
        demand = Demand(one_of, agent.limits.memory_mb + NODE_MB * own, trial.scenario.kind.needs_cluster)
        return room_for_a_trial(self._run_id, demand, self._stop, waiting)


@contextmanager
def room_for_a_trial(run_id: str, demand: Demand, stop: Stop, tell: Tell) -> Iterator[None]:
    """`tell` hears what it waits for, if it has to."""
    with _ticket("trial", run_id, demand.one_of) as mine:
        _wait(lambda: trial_waits_for(mine, demand, _tickets(), Pressure.now()), stop, tell)
        yield


@contextmanager
def room_for_a_cluster(run_id: str, stop: Stop, tell: Tell) -> Iterator[None]:
    """A node costs its share even while its trials wait, so there are no more runs with one than cores."""
    with ExitStack() as held:
        with _ticket("waiting", run_id) as mine:
            _wait(lambda: cluster_waits_for(mine, _tickets(), len(os.sched_getaffinity(0))), stop, tell)
            held.enter_context(_ticket("cluster", run_id))
        yield


def trial_waits_for(mine: Ticket, demand: Demand, tickets: Sequence[Ticket], pressure: Pressure) -> str | None:
    """The first in the queue never waits, so every run gets on, however busy the machine is."""
    if not (ahead := [it for it in tickets if it.kind == "trial" and it < mine]):
        return None
    share = sum(Fraction(1, it.one_of) for it in (*ahead, mine))
    if share > 1:
        return f"room on this machine, which it shares with {_runs(ahead, mine) or 'other trials'}"
    if pressure.free_mb < demand.memory_mb:
        return f"memory: a trial may take {demand.memory_mb} MB, and less is free"
    taken = max(pressure.inotify_taken, _INOTIFY_A_TRIAL * len(ahead)) + _INOTIFY_FOR_THE_REST
    if demand.has_pods and (limit := pressure.inotify_limit) and taken + _INOTIFY_A_TRIAL > limit:
        return f"inotify instances: each container takes one, and fs.inotify.max_user_instances is {limit}"
    if len(ahead) >= pressure.cores and share > (100 - pressure.cpu_percent) / (100 - _BUSY_PERCENT):
        return "the processor, which is fully used"
    return None


def cluster_waits_for(mine: Ticket, tickets: Sequence[Ticket], cores: int) -> str | None:
    """A run that has long had its cluster, and has no trial, holds up nobody."""
    at_work = {it.run for it in tickets if it.kind == "trial"}
    starting = time.monotonic_ns() - _STARTING_SECONDS * 10**9
    holders = [it for it in tickets if it.kind == "cluster" and (it.run in at_work or it.since_ns > starting)]
    if any(it.run == mine.run for it in holders):  # Another Dask worker of the same run.
        return None
    ahead = [*holders, *(it for it in tickets if it.kind == "waiting" and it < mine)]
    if len({it.run for it in ahead} - {mine.run}) < cores:
        return None
    return f"a core, behind {_runs(ahead, mine)}"


def _runs(tickets: Sequence[Ticket], mine: Ticket) -> str:
    others = sorted({it.run for it in tickets} - {mine.run})
    return f"run{'s' * (len(others) > 1)} {listed(others, 3)}" if others else ""


def _wait(waits_for: Callable[[], str | None], stop: Stop, tell: Tell) -> None:
    told, began, last_cost = None, time.thread_time(), 0.0
    while what := waits_for():
        # A look reads all of /proc. On a slow machine, those who wait would take the time of those they wait for.
        # One dear look says nothing: it may have held a garbage collection.
        cost = time.thread_time() - began
        pause, last_cost = max(_LOOK_SECONDS, min(cost, last_cost) / _LOOKING_SHARE), cost
        if what != told:
            tell(f"waiting for {(told := what)}")
        stop.pause(pause)
        began = time.thread_time()


@contextmanager
def _ticket(kind: str, run_id: str, one_of: int = 1) -> Iterator[Ticket]:
    it = Ticket(time.monotonic_ns(), os.getpid(), kind, re.sub(r"[^A-Za-z0-9-]", "-", run_id)[:32], one_of)
    with socket.socket(socket.AF_UNIX) as name:
        # The descriptor tells apart two threads that read the same time.
        name.bind(f"\0{_PREFIX}/{it.since_ns}/{it.pid}/{kind}/{it.run}/{one_of}/{name.fileno()}")
        yield it


def _tickets() -> list[Ticket]:
    names = Path("/proc/net/unix").read_text(errors="replace")
    found = re.findall(rf"(?m) @{_PREFIX}/(\d+)/(\d+)/([a-z]+)/([A-Za-z0-9-]*)/([1-9]\d*)/\d+$", names, re.ASCII)
    tickets = [Ticket(int(since), int(pid), kind, run, int(one_of)) for since, pid, kind, run, one_of in found]
    suspended = {pid for pid in {it.pid for it in tickets} if is_suspended(pid)}
    return [it for it in tickets if it.pid not in suspended]
