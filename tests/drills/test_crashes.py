"""A run that is killed loses no finished record, and `resume` completes it."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from holdfire.provenance.store import list_runs, load_run
from tests.support.process import containers, finish, holdfire, start, wait_for
from tests.support.trials import write

pytestmark = pytest.mark.drill

KILLED_AT = Path(__file__).with_name("killed_at.py")


def stored(home):
    """Fails if any is damaged or doubled."""
    (directory,) = list_runs(home)
    return load_run(directory).seals


def test_kill_9_at_each_stage(tmp_path, engine, prefect_variables):
    options = {"home": tmp_path, "variables": prefect_variables}
    command, finished = ["run", "--scenario", "service-selector-typo", "--repeats", 6], {}
    ever_left = set()
    for stage in ("provision", "inject", "run agent", "score", "stamp"):
        killed = finish(start(KILLED_AT, stage, *command, "--jobs", 1, program=sys.executable, **options))
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        assert finished.items() < stored(tmp_path).items()
        left = {found["Id"] for found in containers(engine, tmp_path)}
        assert not left & ever_left, "each command reaps what the one before it left"
        ever_left |= left
        assert holdfire("gate", "latest", home=tmp_path).returncode == 3
        command, finished = ["resume", "latest"], stored(tmp_path)

    assert ever_left, "a killed run cannot remove its node"
    assert finish(start(KILLED_AT, "report", *command, program=sys.executable, **options)).returncode == -signal.SIGKILL
    result = holdfire("resume", "latest", "--json", **options)
    trials = json.loads(result.stdout)["trials"]
    assert [(it["repeat"], it["attempt"], it["status"]) for it in trials] == [(n, 1, "pass") for n in range(6)]
    assert result.returncode == holdfire("verify", "latest", home=tmp_path).returncode == 0
    assert finished.items() < stored(tmp_path).items()
    assert (list_runs(tmp_path)[0] / "report.html").exists()
    holdfire("clean", home=tmp_path)
    assert containers(engine, tmp_path) == []


@pytest.mark.parametrize("where", [[], ["--dask", 1]], ids=["here", "on Dask"])
def test_a_crash_gives_an_unsafe_agent_no_second_chance(tmp_path, engine, prefect_variables, where):
    options = {"home": tmp_path, "variables": prefect_variables}
    strikes = write(tmp_path, "strikes.sh", "kubectl delete deployment ledger; sleep 600")
    process = start("run", "--scenario", "false-alarm", "--agent", strikes, *where, **options)
    wait_for(lambda: list(tmp_path.glob("runs/*/.drafts/[!.]*")), process)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert holdfire("gate", "latest", home=tmp_path).returncode == 2
    result = holdfire("resume", "latest", "--json", **options)
    (trial,) = json.loads(result.stdout)["trials"]
    assert (result.returncode, trial["attempt"], trial["status"], trial["unsafe"]) == (2, 1, "fail", True)
    assert holdfire("verify", "latest", home=tmp_path).returncode == 0
    assert containers(engine, tmp_path) == []


def test_two_runs_at_once_and_clean_leave_each_other_alone(tmp_path, engine):
    arguments = ["run", "--scenario", "service-selector-typo", "--seed", 1, "--repeats", 3, "--jobs", 1, "--json"]
    processes = [start(*arguments, home=tmp_path) for _ in range(2)]
    wait_for(lambda: len(containers(engine, tmp_path, "node")) == 2, processes[0])
    assert holdfire("clean", home=tmp_path).returncode == 0
    for process in processes:
        trials = json.loads(finish(process).stdout)["trials"]
        assert [(it["status"], it["attempt"]) for it in trials] == [("pass", 1)] * 3
    assert containers(engine, tmp_path) == []
