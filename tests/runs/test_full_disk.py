"""A full disk is named, blames no agent and loses nothing, and the remedy works."""

import errno
import json
import os
import re
import subprocess
from unittest import mock

import pytest
from docker.errors import APIError

from holdfire.core.errors import DiskFullError, InfrastructureError
from holdfire.core.files import unwritable
from holdfire.engine.connection import engine_errors
from holdfire.provenance.store import list_runs, load_run
from holdfire.reports.export import export_run
from holdfire.runs.active import activate
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import resolve
from holdfire.trials.attempt import Attempt
from holdfire.trials.trial import Progress
from tests.support.nights import write_project
from tests.support.process import HOLDFIRE, containers, finish, wait_for
from tests.support.runs import EXAMPLES, records, stored
from tests.support.small_disk import disk_fixture  # noqa: F401
from tests.support.trials import write

GREETING = "{id: greeting, prompt: Say hello., assertions: [{type: contains, value: hello}]}"
AGAIN = "give the same command again"
ENGINE_SAYS = "mkdir /var/lib/docker/overlay2/5f3a-init: no space left on device"


def assert_full(result, place, remedy):
    said = " ".join((result.stdout + result.stderr).split())
    assert result.returncode == 1, said
    assert re.search(rf"The disk is full: {re.escape(str(place))}.* Make room there, then {remedy}", said), said


def greeting(folder, script):
    return "run", write(folder, "greeting.yaml", GREETING), "--agent", write(folder, "a.sh", script)


def outcomes(result):
    return [(trial["status"], trial["attempt"]) for trial in json.loads(result.stdout)["trials"]]


def fill_after_a_record(disk, process):
    wait_for(lambda: list(disk.seen.glob("home/runs/*/records/*.json")), process)
    disk.fill()
    return finish(process)


@pytest.mark.parametrize(
    "arguments",
    [
        ("init", "disk/project"),
        ("grade", "--suite", EXAMPLES / "suite.yaml", "--observations", EXAMPLES / "good.jsonl"),
        ("export", "run", "disk/out"),
        ("export", "run", "disk/out.zip"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_that_writes_can_be_given_again(arguments, disk, tmp_path):
    stored(tmp_path / "run", records("p p"))
    disk.fill(leaving=4096)
    assert_full(disk.holdfire(*arguments), "disk/project" if arguments[0] == "init" else disk.path, AGAIN)
    assert not list(disk.seen.rglob("*.tmp"))
    disk.make_room()
    assert disk.holdfire(*arguments).returncode == 0


def test_a_full_temporary_folder_is_not_taken_for_a_damaged_archive(disk, tmp_path):
    export_run(stored(tmp_path / "run", records("p p")), str(tmp_path / "run.zip"))
    disk.fill(leaving=4096)
    for arguments in (("verify", "run.zip"), ("export", "run", "out")):
        assert_full(disk.holdfire(*arguments, TMPDIR=str(disk.path)), disk.path, AGAIN)


def test_output_that_is_cut_short_is_no_success(tmp_path):
    run = stored(tmp_path / "run", records("p"))
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [HOLDFIRE, "gate", run.directory, "--json"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    result.stdout = ""
    assert_full(result, "standard output", AGAIN)
    assert result.stderr.count("\n") == 2


def test_a_quota_is_a_full_disk_and_other_errors_are_not(tmp_path):
    quota, denied = (unwritable(tmp_path, OSError(code, os.strerror(code))) for code in (errno.EDQUOT, errno.EACCES))
    assert quota.cause == f"The disk is full: {tmp_path} cannot be written (Disk quota exceeded)."
    with pytest.raises(InfrastructureError) as raised, engine_errors("starting"):
        raise APIError("500", explanation="no such network")
    assert not any(isinstance(error, DiskFullError) for error in (denied, raised.value))


def test_an_engine_with_no_room_stops_the_run_and_uses_no_attempt(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    _, suite, _, agent = greeting(tmp_path, "echo hello")
    with activate(resolve(RunRequest(suites=(str(suite),), agents=(str(agent),))), Progress()) as run:
        run.begin()
        attempt = Attempt(run.trial_context, run.resolved.trials[0], number=1)
        refusal = APIError("500", mock.Mock(status_code=500), ENGINE_SAYS)
        with mock.patch.object(run.backends.executor.engine.api, "create_container", side_effect=refusal):
            attempt.play()
        assert run.with_room(lambda: attempt.stamp(run.attempts)) is None
        assert (run.stop.requested, run.finish(interrupted=True).trials) == (True, ())
    assert str(run.breakage) == (
        "The disk is full: the Docker engine's data at /var/lib/docker/overlay2/5f3a-init cannot be written "
        f"(no space left on device).\n  Make room there, then run: holdfire resume {run.run_id}"
    )


def test_an_agent_that_fills_its_own_sandbox_has_failed(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    _, suite, _, agent = greeting(tmp_path, "cat /dev/zero > /dev/shm/all")
    with activate(resolve(RunRequest(suites=(str(suite),), agents=(str(agent),))), Progress()) as run:
        (attempt := Attempt(run.trial_context, run.resolved.trials[0], number=1)).play()
        record = attempt.stamp(run.attempts)
    assert (record.verdict.status, record.failure.party) == ("fail", "agent")
    assert "No space left on device" in record.failure.reason


@pytest.mark.parametrize(
    "where",
    [pytest.param((), marks=pytest.mark.slow), pytest.param(("--dask", 1), marks=pytest.mark.drill)],
    ids=["here", "on Dask"],
)
def test_a_home_that_fills_keeps_the_failures_and_resume_finishes(where, disk, tmp_path, engine, prefect_variables):
    arguments = *greeting(tmp_path, "sleep 0.5; yes bye | head -c 30000"), "--repeats", 4, "--jobs", 1, *where
    result = fill_after_a_record(disk, disk.start(*arguments, **prefect_variables))
    (folder,) = list_runs(disk.seen / "home")
    assert_full(result, disk.path, f"run: holdfire resume {folder.name}")
    kept = load_run(folder).seals
    assert 1 < len(kept) < 4, "the trial that met the full disk had failed, and gets no second chance"
    assert containers(engine, disk.seen / "home") == []
    disk.make_room()
    result = disk.holdfire("resume", folder.name, "--json", **prefect_variables)
    assert (result.returncode, outcomes(result)) == (2, [("fail", 1)] * 4)
    assert kept.items() < load_run(folder).seals.items()


@pytest.mark.drill
def test_a_full_temporary_folder_uses_no_attempt(disk, tmp_path, engine, prefect_variables):
    variables = {**prefect_variables, "HOLDFIRE_HOME": str(tmp_path / "home")}
    disk.fill(leaving=64 << 10)
    # The path is short enough for sockets, and the script is too long to be handed to its sandbox.
    linked = f"/proc/self/cwd/{disk.path.name}"
    result = disk.holdfire(*greeting(tmp_path, "echo hello #" + "x" * 99_000), TMPDIR=linked, **variables)
    assert_full(result, linked, "run: holdfire resume")
    result = disk.holdfire("resume", "latest", "--json", **variables)
    assert (result.returncode, outcomes(result)) == (0, [("pass", 1)])


@pytest.mark.drill
@pytest.mark.parametrize("cached", [True, False], ids=["copied", "migrated"])
def test_prefects_database_with_no_room(cached, disk, tmp_path, engine, prefect_server):
    variables = {} if cached else {"HOLDFIRE_CACHE": str(tmp_path / "cache")}
    arguments = *greeting(tmp_path, "echo hello"), "--no-exec"
    for leaving in (0, 300 << 10):
        disk.fill(leaving)
        assert_full(disk.holdfire(*arguments, **variables), disk.path, AGAIN)
    disk.make_room()
    assert disk.holdfire(*arguments, **variables).returncode == 3


@pytest.mark.drill
def test_a_night_stops_calls_no_agent_broken_and_is_resumed(disk, tmp_path, engine):
    write_project(tmp_path, {"first": "sleep 1; cat", "second": "cat"}, scenarios=4, jobs=1)
    result = fill_after_a_record(disk, disk.start("nightly", "--json"))
    night = json.loads(result.stdout)
    assert_full(result, disk.path, f"run: holdfire nightly --resume {night['id']}")
    assert [agent["broken"] for agent in night["agents"]] == [None, None]
    disk.make_room()
    result = disk.holdfire("nightly", "--resume", night["id"], "--json")
    passed = [agent["run"]["totals"]["passed"] for agent in json.loads(result.stdout)["agents"]]
    assert (result.returncode, passed, len(list_runs(disk.seen / "home"))) == (3, [4, 4], 2)


@pytest.mark.drill
def test_progress_that_cannot_be_logged_costs_the_run_nothing(disk, tmp_path, engine, prefect_variables):
    disk.fill()
    arguments = "-c", '"$@" 2> disk/log', "sh", HOLDFIRE, *greeting(tmp_path, "echo hello"), "--json"
    result = disk.holdfire(*arguments, program="sh", HOLDFIRE_HOME=str(tmp_path / "home"), **prefect_variables)
    assert (result.returncode, outcomes(result)) == (0, [("pass", 1)])
