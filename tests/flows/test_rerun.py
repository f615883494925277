"""rerun and resume, through the command."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from holdfire.core.errors import InvalidInputError
from holdfire.provenance.store import list_runs, load_run
from holdfire.runs.rerunning import resolve_rerun
from holdfire.runs.resuming import resolve_resume
from tests.support.process import finish, holdfire, start, wait_for
from tests.support.trials import write

SUITE = """
    id: greeting
    prompt: Say hello, {{ markers.name }}.
    markers: [name]
    assertions: [{type: contains, value: hello}]
    ---
    id: farewell
    prompt: Say goodbye.
    assertions: [{type: contains, value: goodbye}]
"""
FLEET = """
    agents:
      greeter: {script: greeter.sh, environment: {TOKEN: kept-out-of-the-run}}
"""


def last_run(home):
    return load_run(list_runs(home)[-1])


def statuses(result):
    return {(it["scenario"], it["agent"], it["repeat"]): it["status"] for it in json.loads(result.stdout)["trials"]}


@pytest.fixture(scope="module")
def original(tmp_path_factory, prefect_variables, engine):
    home = tmp_path_factory.mktemp("original")
    write(home, "suite.yaml", SUITE)
    write(home, "fleet.yaml", FLEET)
    write(home, "greeter.sh", "echo hello")
    write(home, "echo.py", "print(input())")
    arguments = ["suite.yaml", "--agent", "greeter", "--agent", "echo.py", "--repeats", 2]
    assert holdfire("run", *arguments, home=home, variables=prefect_variables).returncode == 2
    return last_run(home)


@pytest.fixture
def project(original, tmp_path, monkeypatch):
    """A copy that has moved: the folder that the run names no longer has its files."""
    source = original.directory.parents[1]
    shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    hidden = source.rename(source.with_name("hidden"))
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    hidden.rename(source)


def test_a_rerun_uses_what_was_stored_and_is_linked(project, original, prefect_variables):
    write(project, "suite.yaml", SUITE.replace("hello", "bonjour"))
    write(project, "greeter.sh", "exit 1")
    (project / "echo.py").unlink()
    result = holdfire("rerun", "latest", "--scenario", "greeting", "--json", home=project, variables=prefect_variables)
    again, report = last_run(project), json.loads(result.stdout)
    assert list(statuses(result).values()) == ["pass"] * 4
    assert (result.returncode, report["gate"], report["rerun_of"]) == (3, "REVIEW", original.plan.run_id)
    for record in again.records:
        first = original.record(record.id)
        assert (record.case, record.seed, record.agent) == (first.case, first.seed, first.agent)
        assert record.observation.output == first.observation.output
        assert record.provenance.proof.sandbox.container_id != first.provenance.proof.sandbox.container_id


def test_a_fixed_agent_is_tried_on_what_failed(project, prefect_variables):
    write(project, "greeter.sh", "echo hello goodbye")
    arguments = ["rerun", "latest", "--failed", "--agent", "greeter", "--json"]
    result = holdfire(*arguments, home=project, variables=prefect_variables)
    assert statuses(result) == {("farewell", "greeter", 0): "pass", ("farewell", "greeter", 1): "pass"}
    assert result.returncode == 3, "passing only what had failed does not clear an agent"
    assert resolve_rerun(last_run(project)).is_partial, "nor does rerunning the whole of that part"


def test_only_a_rerun_of_everything_can_clear_an_agent(project):
    run = last_run(project)
    assert not resolve_rerun(run).is_partial
    assert not resolve_rerun(run, agents=["idle"]).is_partial
    assert len(resolve_rerun(run, agents=["idle"]).trials) == 4
    assert resolve_rerun(run, scenarios=["greeting"], agents=["idle"]).is_partial


def test_settings_that_were_not_stored_must_be_unchanged(project):
    run = last_run(project)
    assert not any(b"kept-out-of-the-run" in path.read_bytes() for path in run.directory.rglob("*") if path.is_file())
    write(project, "fleet.yaml", FLEET.replace("kept-out", "another"))
    with pytest.raises(InvalidInputError, match="add --agent greeter"):
        resolve_rerun(run)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--scenario", "greting"], "Did you mean 'greeting'?"), (["--scenario", "greeting", "--failed"], "failed")],
)
def test_a_rerun_of_nothing_is_refused(project, arguments, message):
    result = holdfire("rerun", "latest", *arguments, home=project)
    assert (result.returncode, message in result.stderr) == (4, True)


def test_resuming_a_finished_run_changes_nothing(project):
    before = last_run(project).manifest
    result = holdfire("resume", "latest", home=project)
    assert (result.returncode, last_run(project).manifest) == (2, before)


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("suite.yaml", SUITE.replace("Say goodbye", "Wave"), r"scenarios \(farewell\)"),
        ("echo.py", "print('hello goodbye')", r"images \(echo\)"),
        ("fleet.yaml", FLEET.replace("kept-out", "another"), r"images \(greeter\)"),
        ("fleet.yaml", f"{FLEET}    budget: {{steps: 3}}", "the run's budget"),
    ],
)
def test_resume_refuses_inputs_that_differ(project, file, text, named):
    resolve_resume(last_run(project))
    write(project, file, text)
    with pytest.raises(InvalidInputError, match=named):
        resolve_resume(last_run(project))


def test_resume_finishes_an_interrupted_run_from_another_folder(tmp_path, prefect_variables, engine):
    write(tmp_path, "suite.yaml", SUITE)
    write(tmp_path, "slow.sh", "sleep 1; echo hello goodbye")
    arguments = ["run", "suite.yaml", "--agent", "slow.sh", "--repeats", 3, "--jobs", 1]
    process = start(*arguments, home=tmp_path, variables=prefect_variables)
    wait_for(lambda: list(tmp_path.glob("runs/*/records/[!.]*")), process)
    process.send_signal(signal.SIGSTOP)
    refused = holdfire("resume", "latest", home=tmp_path, variables=prefect_variables)
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGCONT)
    assert (refused.returncode, "still going on" in refused.stderr) == (4, True)
    assert f"holdfire resume {last_run(tmp_path).plan.run_id}" in finish(process).stderr
    finished = {path: path.read_bytes() for path in tmp_path.glob("runs/*/records/*")}
    assert 0 < len(finished) < 6

    elsewhere = tmp_path / "elsewhere"
    result = holdfire("resume", list_runs(tmp_path)[0], "--json", home=elsewhere, variables=prefect_variables)
    assert (result.returncode, list(statuses(result).values())) == (0, ["pass"] * 6)
    assert len(last_run(tmp_path).records) == 6
    assert all(Path(path).read_bytes() == content for path, content in finished.items())
    assert "resumed" in json.loads(result.stdout)["notes"][-1]
    assert list_runs(elsewhere) == []
