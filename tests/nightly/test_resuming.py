"""Resuming a night changes nothing that it had found. The steps are called as the flow calls them, on stored runs."""

import shutil

import pytest

from holdfire.core.errors import HoldfireError
from holdfire.nightly.plan import plan_night
from holdfire.nightly.request import NightRequest
from holdfire.nightly.run import NightlyRun
from holdfire.provenance.exports import file_hashes
from tests.support.in_process import command
from tests.support.nights import ECHO, begun_night, take_turn, write_project

GOOD, WORSE = "p p p p p", "p p p p f"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    write_project(tmp_path, {"agent": ECHO}, export="exports")


def night_with(outcomes):
    # With a greatest age, each report holds the moment at which it was made.
    return begun_night(outcomes, policy={"min_pass_rate": 0, "max_age": "1d"}).night


def resumed(night):
    nightly_run = NightlyRun(*plan_night(NightRequest(resume=night.id)))
    return take_turn(nightly_run, nightly_run.earlier_run("agent"))


def promote(capsys, night):
    assert command(capsys, "promote", night.agents[0].run.run_id)[0] == 0


def test_a_later_promotion_does_not_rewrite_a_night(tmp_path, capsys):
    promote(capsys, first := night_with(GOOD))
    second = night_with(WORSE)
    exported = file_hashes(tmp_path / "exports")
    assert (first.agents[0].comparison.verdict, second.agents[0].regressed) == ("INCONCLUSIVE", True)
    assert resumed(first) == first
    promote(capsys, second)
    assert resumed(second) == second
    assert file_hashes(tmp_path / "exports") == exported


def test_a_step_that_works_the_second_time_is_no_longer_a_problem(tmp_path):
    (tmp_path / "exports").write_text("a file, where a folder is wanted")
    night = night_with(GOOD)
    assert [problem.step for problem in night.problems] == ["export"]
    (tmp_path / "exports").unlink()
    assert resumed(night).problems == ()


def test_an_agent_whose_run_was_deleted_gets_no_second_try(tmp_path):
    night = night_with("u")
    shutil.rmtree(tmp_path / "runs")
    nightly_run = NightlyRun(*plan_night(NightRequest(resume=night.id)))
    with pytest.raises(HoldfireError, match="no longer in the home"):
        nightly_run.earlier_run("agent")
    nightly_run.compare("agent")
    nightly_run.export("agent")
    assert nightly_run.night.gate == "NO_GO"
