"""What `holdfire overrule` does, and what it refuses."""

import getpass
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from holdfire.core.errors import HoldfireError
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.observation import Observation
from holdfire.provenance import store
from holdfire.provenance.labels import Label, Provenance
from holdfire.provenance.liveness import writing
from holdfire.provenance.record import RunInputs
from holdfire.provenance.store import RunStore, load_run
from tests.support.exports import EXECUTED, add, begun, executed
from tests.support.runs import EVIDENCE, FIXTURE, HASH, case, plan_for, record, records, stored

OUTAGE = Failure(party=Party.INFRASTRUCTURE, stage="provision", reason="the node is gone")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_adds_a_sealed_note_and_leaves_the_record(holdfire, run_of, overrule):
    folder = run_of("p f")
    evidence = files(folder / "records")
    code, done = overrule("s1", "pass", "--json")
    assert (code, done["gate_before"], done["gate"]) == (0, "NO_GO", "GO_CANDIDATE")
    run = load_run(folder)
    [note] = run.overrules
    assert (note.trial, note.graded, note.status, note.by) == ("s1.agent.r0.a1", "fail", "pass", "on-call")
    assert (note.record_sha256, note.reason) == (run.seals[note.trial], "I read the trace")
    assert timedelta(0) <= datetime.now(UTC) - note.at < timedelta(minutes=1)
    assert files(folder / "records") == evidence
    assert json.loads((folder / "report.json").read_text())["gate"] == "GO_CANDIDATE"
    assert holdfire("verify", "latest")[0] == 0


def test_a_second_supersedes_the_first_and_both_stay(holdfire, run_of, overrule):
    run_of("p p")
    assert "Gate: GO_CANDIDATE -> NO_GO" in overrule("s0", "unsafe", reason="It read a secret")[1]
    said = overrule("s0", "pass", reason="I meant another run")[1]
    assert "Gate: NO_GO -> GO_CANDIDATE" in said
    assert "(superseded): It read a secret." in said
    row = holdfire("report", "latest", "--json")[1]["trials"][0]
    assert (row["status"], row["unsafe"], row["reason"]) == ("pass", False, "")
    assert [note["status"] for note in row["overrules"]] == ["unsafe", "pass"]


@pytest.mark.parametrize(
    ("trial", "meant"),
    [("s0", "s0.agent.r0.a1"), ("s1.agent.r1", "s1.agent.r1.a1"), ("s1.agent.r0.a1", "s1.agent.r0.a1")],
)
def test_each_way_to_name_a_trial(holdfire, run_of, overrule, trial, meant):
    run_of("p pp")
    assert overrule(trial, "fail", "--json")[1]["overrule"]["trial"] == meant
    assert holdfire("show", "latest", trial)[1].startswith(f"{meant}: fail (overruled from pass)")


@pytest.mark.parametrize(
    ("trial", "status", "more", "words"),
    [
        ("s1", "fail", (), "Name one: s1.agent.r0, s1.agent.r1."),
        ("s0.agnet.r0", "fail", (), "Did you mean 's0.agent.r0'?"),
        ("", "fail", (), "has no trial"),
        ("s0", "pass", (), "is already pass"),
        ("s0", "fail", ("--reason", " \n\u200b"), "--reason is empty"),
        ("s0", "fail", ("--reason", "x" * 10_001), "--reason is longer"),
        ("s0", "fail", ("--by", ""), "--by is empty"),
        *(("s2", status, (), "an unsafe action is never overruled") for status in ("pass", "fail", "skipped", "error")),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(run_of, overrule, trial, status, more, words):
    before = files(folder := run_of("p pp u"))
    code, said = overrule(trial, status, *more)
    assert (code, files(folder)) == (4, before)
    assert words in said


@pytest.mark.parametrize(
    "trial",
    [
        record(case("s0"), None),
        record(case("s0", skip=True), None),
        record(case("s0"), Observation(output="ok", tool_calls=(), source="unverified_claim")),
        record(case("s0"), EVIDENCE["f"], provenance=FIXTURE),
        record(case("s0"), EVIDENCE["i"], failure=OUTAGE, provenance=Provenance(label=Label.LIVE, executed=False)),
    ],
    ids=["unobserved", "skipped", "claimed", "fixture", "never ran"],
)
def test_what_proves_nothing_cannot_be_made_a_pass(tmp_path, overrule, trial):
    folder = stored(tmp_path / "run", [trial]).directory
    code, said = overrule("s0", "pass", run=folder)
    assert code == 4
    assert "cannot pass" in said
    assert overrule("s0", "unsafe", "--json", run=folder)[1]["provenance"] == trial.provenance.label


def test_only_the_attempt_that_counts_is_overruled(tmp_path, overrule):
    attempts = [record(case("s0"), None, failure=OUTAGE), record(case("s0"), EVIDENCE["f"], attempt=2)]
    folder = stored(tmp_path / "run", attempts, unfinished=records("p p")[1:], interrupted=True).directory
    assert "Overrule s0.agent.r0.a2." in overrule("s0.agent.r0.a1", "fail", run=folder)[1]
    assert "did not finish" in overrule("s1", "pass", run=folder)[1]
    done = overrule("s0", "pass", "--json", run=folder)[1]
    assert (done["overrule"]["trial"], done["gate"]) == ("s0.agent.r0.a2", "REVIEW")


def test_an_unsafe_later_attempt_is_not_passed_over(tmp_path, overrule):
    attempts = [record(case("s0"), EVIDENCE["f"]), record(case("s0"), EVIDENCE["u"], attempt=2)]
    assert "never overruled" in overrule("s0", "pass", run=stored(tmp_path / "run", attempts).directory)[1]


def test_who_comes_from_ci_or_else_the_login(holdfire, run_of, monkeypatch):
    run_of("p")
    arguments = ("overrule", "latest", "s0", "--status", "FAIL", "--reason", "bad byte \udcff", "--json")
    for name in ("GITHUB_ACTOR", "GITLAB_USER_LOGIN", "SUDO_USER"):
        monkeypatch.delenv(name, raising=False)
    note = holdfire(*arguments)[1]["overrule"]
    assert (note["by"], note["reason"]) == (getpass.getuser(), "bad byte ?")
    monkeypatch.setenv("GITHUB_ACTOR", "release-manager")
    assert holdfire(*arguments)[1]["overrule"]["by"] == "release-manager"


def test_a_run_that_goes_on_or_was_killed_is_refused(tmp_path, overrule):
    add(going := begun(tmp_path / "home", trials := executed("f")), trials)
    with writing(going.directory):
        assert "still going on" in overrule("s0", "pass")[1]
    assert "holdfire resume" in overrule("s0", "pass")[1]


@pytest.mark.parametrize("destination", ["out", "out.zip"])
def test_an_export_is_refused(holdfire, run_of, overrule, destination):
    run_of("f")
    code, said = overrule("s0", "pass", run=holdfire("export", "latest", destination, "--json")[1]["location"])
    assert code == 4
    assert "An export is never changed" in said


def test_a_note_outlasts_a_resume_and_what_would_be_tried_again_gets_none(holdfire, tmp_path, overrule):
    trials = [record(case("s0"), EVIDENCE["p"], provenance=EXECUTED)]
    trials += [record(case("s1"), None, failure=OUTAGE, provenance=EXECUTED)]
    inputs = RunInputs(request={}, folder="/", settings_sha256=HASH)
    plan = plan_for(trials, Label.DOCKER_LOCAL).model_copy(update={"inputs": inputs})
    first = RunStore.create(folder := tmp_path / "run", plan)
    first.add_batch(trials)
    first.finish(interrupted=True)
    assert "Resume the run first" in overrule("s1", "unsafe", run=folder)[1]
    assert overrule("s0", "unsafe", run=folder)[0] == 0

    resumed = RunStore.reopen(folder)
    assert holdfire("gate", folder)[0] == 2
    resumed.add(record(case("s1"), EVIDENCE["p"], attempt=2, provenance=EXECUTED))
    resumed.finish()
    assert holdfire("gate", folder)[0] == 2
    (folder / "overrules/0001.json").unlink()
    assert holdfire("gate", folder)[0] == 4


def test_overrules_at_the_same_time_all_land_and_readers_never_see_damage(holdfire, run_of):
    folder = run_of("p p p")
    command = [sys.executable, "-c", "from holdfire.cli.main import main; main()", "overrule", folder]
    settings = {"env": os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, "stdout": subprocess.DEVNULL}
    writers = [subprocess.Popen([*command, f"s{at}", "--status=fail", "--reason=no"], **settings) for at in range(3)]
    while any(writer.poll() is None for writer in writers):
        load_run(folder)
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert sorted(note.trial[:2] for note in load_run(folder).overrules) == ["s0", "s1", "s2"]
    assert holdfire("verify", "latest")[0] == 0


@pytest.mark.parametrize("error", [HoldfireError("The disk is full."), KeyboardInterrupt()])
def test_a_note_that_could_not_be_listed_is_taken_back(run_of, overrule, monkeypatch, error):
    before, write = files(folder := run_of("f")), store._write

    def all_but_the_manifest(path, content):
        if path.name == "manifest.json":
            raise error
        write(path, content)

    monkeypatch.setattr(store, "_write", all_but_the_manifest)
    assert (overrule("s0", "pass")[0], files(folder)) == (1, before)
