"""Runs on one machine share it. The tickets are real, under a name of the test's own."""

import itertools
import os
import secrets
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

from holdfire.core.errors import StoppedError
from holdfire.core.pressure import Pressure
from holdfire.core.waiting import Stop
from holdfire.runs import capacity
from holdfire.runs.capacity import Demand, Ticket, cluster_waits_for, room_for_a_trial, trial_waits_for
from tests.support.cluster import scenario, trial

CALM = Pressure(cores=2, cpu_percent=0, free_mb=16_000, inotify_limit=None, inotify_taken=0)
TRIAL = Demand(one_of=8, memory_mb=1024, has_pods=True)
OTHER_RUN = """
import sys
from holdfire.core.waiting import Stop
from holdfire.runs import capacity
capacity._PREFIX = sys.argv[1]
with capacity.room_for_a_trial("theirs", capacity.Demand(1), Stop(), print):
    print(flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def own_queue(monkeypatch):
    monkeypatch.setattr(capacity, "_PREFIX", secrets.token_hex(4))
    monkeypatch.setattr(capacity, "_LOOK_SECONDS", 0.01)


@contextmanager
def other_run():
    command = [sys.executable, "-c", OTHER_RUN, capacity._PREFIX]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def admitted(demand, pressure):
    """How many of a long queue go, and what the next waits for."""
    queue = [Ticket(number, 1, "trial", "mine", demand.one_of) for number in range(40)]
    waits = [trial_waits_for(it, demand, queue, pressure) for it in queue]
    return waits.count(None), waits[waits.count(None)].split()[0].rstrip(":")


@pytest.mark.parametrize(
    ("demand", "change", "expected"),
    [
        (TRIAL, {}, (8, "room")),
        (TRIAL, {"cpu_percent": 85}, (8, "room")),
        (TRIAL, {"cpu_percent": 92}, (4, "the")),
        (TRIAL, {"cpu_percent": 100}, (2, "the")),
        (TRIAL, {"free_mb": 900}, (1, "memory")),
        (replace(TRIAL, one_of=24), {"inotify_limit": 128}, (12, "inotify")),
        (replace(TRIAL, one_of=24), {"inotify_limit": 128, "inotify_taken": 100}, (1, "inotify")),
        (replace(TRIAL, one_of=24, has_pods=False), {"inotify_limit": 128}, (24, "room")),
    ],
)
def test_the_count_in_flight_follows_the_pressure(demand, change, expected):
    assert admitted(demand, replace(CALM, **change)) == expected


def test_trials_that_wait_on_models_take_less_of_the_machine():
    mine = Ticket(99, 1, "trial", "mine", 8)
    theirs = [Ticket(number, 2, "trial", "theirs", 24) for number in range(22)]
    assert trial_waits_for(mine, TRIAL, theirs[:21], CALM) is None
    assert trial_waits_for(mine, TRIAL, theirs, CALM) == "room on this machine, which it shares with run theirs"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_trial_waits_for_another_process_until_that_is_killed_or_suspended(ending):
    told = []
    with other_run() as theirs:

        def tell(waiting):
            told.append(waiting)
            os.kill(theirs.pid, ending)

        with room_for_a_trial("mine", TRIAL, Stop(), tell):
            assert told == ["waiting for room on this machine, which it shares with run theirs"]


def test_a_wait_can_be_interrupted_and_leaves_no_ticket():
    stop = Stop()
    with other_run():
        with pytest.raises(StoppedError), room_for_a_trial("mine", TRIAL, stop, lambda _: stop.request()):
            pytest.fail("it did not wait")
        assert [it.run for it in capacity._tickets()] == ["theirs"]


@pytest.mark.parametrize(
    ("costs", "expected"),
    [([0.5, 0.5, 0.5], [0.01, 50, 50]), ([0, 0.5, 0], [0.01, 0.01, 0.01])],
    ids=["always", "once"],
)
def test_waiting_takes_a_hundredth_of_a_core_when_looks_stay_slow(monkeypatch, costs, expected):
    pauses, waits = [], iter(["room"] * len(costs) + [None])
    clock = itertools.chain.from_iterable((0, cost) for cost in (*costs, 0))
    monkeypatch.setattr(capacity, "time", SimpleNamespace(thread_time=clock.__next__))
    capacity._wait(waits.__next__, SimpleNamespace(pause=pauses.append), lambda _: None)
    assert pauses == expected


def test_a_run_notes_a_wait_once_and_each_trial_tells_its_own(monkeypatch):
    monkeypatch.setattr(capacity, "room_for_a_trial", lambda run, demand, stop, tell: [tell("idle"), tell("idle")])
    notes, told = [], []
    admission = capacity.Admission("mine", 1, Stop(), notes.append)
    for name in ("first", "second"):
        admission.of(trial(name, scenario("service-selector-typo"), "true"), told.append)
    assert (notes, told) == (["Trials are idle."], ["idle"] * 4)


def test_no_more_go_at_once_than_fit_and_all_get_their_turn(monkeypatch):
    monkeypatch.setattr(Pressure, "now", lambda: CALM)
    inside, counts = set(), []

    def play(number):
        time.sleep(number * 0.005)
        with room_for_a_trial(f"run-{number % 4}", Demand(3), Stop(), lambda _: None):
            inside.add(number)
            time.sleep(0.05)
            counts.append(len(inside))
            inside.remove(number)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(play, range(12)))
    assert len(counts) == 12
    assert max(counts) <= 3


def test_a_run_waits_for_a_cluster_only_behind_runs_that_use_theirs():
    now = time.monotonic_ns()
    mine, old = Ticket(now, 1, "waiting", "mine"), now - 10**12
    starting, idle = Ticket(now - 1, 2, "cluster", "a"), Ticket(old, 3, "cluster", "b")
    said = "a core, behind runs a, b"
    for others, expected in (
        ([idle], None),
        ([idle, Ticket(now, 3, "trial", "b")], said),
        ([Ticket(old, 3, "waiting", "b")], said),
        ([Ticket(now + 1, 3, "waiting", "b")], None),
        ([replace(starting, run="b"), replace(starting, run="mine")], None),
    ):
        assert cluster_waits_for(mine, [starting, mine, *others], cores=2) == expected


def test_a_run_that_has_its_cluster_leaves_the_queue():
    with ExitStack() as stack:
        stack.enter_context(capacity.room_for_a_cluster("a/b c", Stop(), pytest.fail))
        assert [(it.kind, it.run) for it in capacity._tickets()] == [("cluster", "a-b-c")]
    assert capacity._tickets() == []


def test_the_real_machine_can_be_read():
    now = Pressure.now()
    assert now.cores >= 1
    assert 0 <= now.cpu_percent <= 100
    assert 0 < now.free_mb <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
