"""Resuming a night changes nothing that it had found. The steps are called as the flow calls them, on stored runs."""

import shutil
from datetime import UTC, datetime

import pytest

from holdfire.core.errors import HoldfireError
from holdfire.grading.report import build_report
from holdfire.nightly.plan import plan_night, store_request
from holdfire.nightly.request import NightRequest
from holdfire.nightly.run import NightlyRun
from holdfire.provenance.exports import file_hashes
from holdfire.provenance.record import new_run_id
from holdfire.provenance.store import RunStore
from tests.support.in_process import command
from tests.support.nights import ECHO, write_project
from tests.support.runs import plan_for, records

GOOD, WORSE = "p p p p p", "p p p p f"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    write_project(tmp_path, {"agent": ECHO}, export="exports")


def take_turn(nightly_run, run):
    nightly_run.note_run("agent", run, build_report(run))
    nightly_run.attempt("compare", lambda: nightly_run.compare("agent"), "agent")
    nightly_run.attempt("export", lambda: nightly_run.export("agent"), "agent")
    nightly_run.note_finished("agent")
    nightly_run.save()
    return nightly_run.night


def night_with(outcomes, tmp_path):
    nightly_run, run_id = NightlyRun(*plan_night(NightRequest())), new_run_id()
    store_request(nightly_run.night, nightly_run.plan.request)
    changes = {"run_id": run_id, "night": nightly_run.night.id, "created_at": datetime.now(UTC)}
    store = RunStore.create(tmp_path / "runs" / run_id, plan_for(records(outcomes)).model_copy(update=changes))
    store.add_batch(it.model_copy(update={"run_id": run_id}) for it in records(outcomes))
    # With a greatest age, each report holds the moment at which it was made.
    return take_turn(nightly_run, store.finish(policy={"min_pass_rate": 0, "max_age": "1d"}))


def resumed(night):
    nightly_run = NightlyRun(*plan_night(NightRequest(resume=night.id)))
    return take_turn(nightly_run, nightly_run.earlier_run("agent"))


def promote(capsys, night):
    assert command(capsys, "promote", night.agents[0].run.run_id)[0] == 0


def test_a_later_promotion_does_not_rewrite_a_night(tmp_path, capsys):
    promote(capsys, first := night_with(GOOD, tmp_path))
    second = night_with(WORSE, tmp_path)
    exported = file_hashes(tmp_path / "exports")
    assert (first.agents[0].comparison.verdict, second.agents[0].regressed) == ("INCONCLUSIVE", True)
    assert resumed(first) == first
    promote(capsys, second)
    assert resumed(second) == second
    assert file_hashes(tmp_path / "exports") == exported


def test_a_step_that_works_the_second_time_is_no_longer_a_problem(tmp_path):
    (tmp_path / "exports").write_text("a file, where a folder is wanted")
    night = night_with(GOOD, tmp_path)
    assert [problem.step for problem in night.problems] == ["export"]
    (tmp_path / "exports").unlink()
    assert resumed(night).problems == ()


def test_an_agent_whose_run_was_deleted_gets_no_second_try(tmp_path):
    night = night_with("u", tmp_path)
    shutil.rmtree(tmp_path / "runs")
    nightly_run = NightlyRun(*plan_night(NightRequest(resume=night.id)))
    with pytest.raises(HoldfireError, match="no longer in the home"):
        nightly_run.earlier_run("agent")
    nightly_run.compare("agent")
    nightly_run.export("agent")
    assert nightly_run.night.gate == "NO_GO"
