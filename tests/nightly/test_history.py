"""The pages of a night and of the history."""

import shutil

import pytest

from holdfire.grading.report import build_report
from holdfire.grading.standing import BaselineUsed, Standing
from holdfire.nightly.account import AgentNight, Problem
from holdfire.nightly.history import keep_night, rebuild_history
from holdfire.nightly.report import render_night_markdown, write_night
from holdfire.nightly.series import Flaky, series_of
from holdfire.provenance.places import open_place
from holdfire.reports.changes import COMPARISON_FILE, sealed_standing, stored_standing
from holdfire.reports.write import write_reports
from tests.support.in_process import command
from tests.support.nights import agent_night, night_of
from tests.support.runs import FIXTURE, RUN_ID, records, report_of, stored

HOSTILE = "</text></title><img src=x onerror='window.hacked = 1'><script>window.hacked = 1</script>"
USED = BaselineUsed(kind="promoted", run_id="base", agent="agent")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))


def standing(before, after):
    return Standing.against(report_of(records(before)), USED, report_of(records(after)), "agent")


def is_inert(page):
    """The one script is the switch between light and dark."""
    counts = page.evaluate("[window.hacked ?? 0, document.images.length, document.scripts.length]")
    return counts == [0, 0, 1] and len(page.seen("Network.requestWillBeSent")) == 1 and not page.seen("Log.entryAdded")


def test_only_a_whole_run_that_held_against_a_baseline_is_a_pass():
    held = standing("p p p p p", "p p p p p")
    good = agent_night("p p p p p", comparison=held)
    assert night_of(0, good).exit_code == 0
    for change, code in (
        ({"comparison": None}, 3),
        ({"comparison": standing("p", "p")}, 3),
        ({"comparison": standing("p", "f")}, 2),
        ({"broken": "crashed"}, 1),
        ({"finished": False}, 1),
    ):
        night = night_of(0, good, good.model_copy(update={"name": "other", **change}))
        assert (night.exit_code, night.gate == "GO_CANDIDATE", night.alarming) == (code, False, code != 3)


def test_flaky_means_different_results_from_the_same_agent():
    # s0 is steady, s1 mixed once, s2 flips back, s3 breaks for good, and s4 breaks with version 2 alone.
    nights = [("pp pf pp pp pp", "1"), ("pp pp ff ff pp", "1"), ("pp pp ff ff ff", "2"), ("pp pp pp ff pp", "1")]
    (series,) = series_of(night_of(day, agent_night(it, version=version)) for day, (it, version) in enumerate(nights))
    assert series.flaky == [Flaky("s2", 4, 6, 0, 2), Flaky("s1", 5, 6, 1, 0)]
    assert series.troubled == ["s3", "s2", "s4", "s1"]


def test_the_history_keeps_labels_apart_links_to_reports_and_shows_text_as_text(tmp_path, page):
    run = stored(tmp_path / "runs" / RUN_ID, records("p"))
    write_reports(run, build_report(run))
    place = open_place(str(tmp_path / "history"))
    for night in (
        night_of(0, agent_night("pp pf", cost=0.25), agent_night("f", HOSTILE)),
        night_of(1, agent_night("pp pp")),
        night_of(2, AgentNight(name="agent", finished=True, broken=HOSTILE)),
        night_of(3, agent_night("ff ff", provenance=FIXTURE, cost=7)),
    ):
        keep_night(place, night)
    rebuild_history(place)
    page.open(tmp_path / "history" / "index.html")
    assert page.texts("#latest td:nth-child(-n + 2)") == [
        *(HOSTILE, "recorded"),
        *("agent", "fixture-no-exec"),
        *("agent", "recorded"),
    ]
    assert page.texts("#series-3 .nights .pill") == ["BROKEN", "REVIEW", "NO_GO"]
    assert page.texts("#series-3 .spent") == ["$0.2500 on the 1 of 3 nights whose cost is known"]
    assert page.texts(".flaky td") == ["s1", "3/4", "1", "0"]
    heights = page.evaluate("[...document.querySelectorAll('#series-3 circle')].map(it => it.getBBox().y)")
    assert len(heights) == 2 and heights[0] > heights[1]
    assert is_inert(page) and HOSTILE in page.texts(".nights td")
    assert page.evaluate("document.querySelector('.nights .run a').href") == (run.directory / "report.html").as_uri()

    shutil.rmtree(run.directory)
    rebuild_history(place)
    page.open(tmp_path / "history" / "index.html")
    assert (page.texts(".nights .run a"), set(page.texts(".fate"))) == ([], {"(not kept here)"})


def test_a_damaged_night_is_named_and_the_rest_are_shown(tmp_path, capsys):
    assert "No night" in command(capsys, "history")[1]
    place = open_place(str(tmp_path / "history"))
    for day in range(3):
        keep_night(place, night_of(day, agent_night("f")))
    name = "nights/night-20300102.json"
    place.write(name, place.read(name).replace(b"NO_GO", b"GO_CANDIDATE"))
    found = command(capsys, "history", "--nights", 2, "--json")[1]
    assert (found["nights"], found["unreadable"]) == (1, ["night-20300102.json"])
    assert "night-20300102.json" in place.read("index.html").decode()


def test_the_reports_of_a_night_and_of_its_runs_lead_with_what_changed(tmp_path, page):
    worse = standing("p p", "p f")
    run = stored(tmp_path / "runs" / RUN_ID, records("p f"))
    (run.directory / COMPARISON_FILE).write_text(sealed_standing(worse))
    write_reports(run, build_report(run))
    page.open(run.directory / "report.html")
    assert page.texts("h1, h2")[0] == "What changed REGRESSION against the promoted run base"
    assert page.texts(".changed td") == ["s1", "regression", "1/1 passed", "0/1 passed"]

    night = night_of(0, AgentNight(name="a", finished=True, broken=HOSTILE), agent_night("p f", comparison=worse))
    night = night.model_copy(update={"problems": (Problem(step="export", message=HOSTILE),)})
    write_night(night)
    page.open(tmp_path / "nights" / night.id / "report.html")
    assert page.texts(".changed .pill") == ["REGRESSION", "BROKEN"]
    assert is_inert(page) and f"Broken: {HOSTILE}" in page.texts("li")
    assert "<" not in "".join(render_night_markdown(night))


def test_a_comparison_from_before_a_resume_is_not_shown(tmp_path):
    run = stored(tmp_path / "run", records("p"))
    stale = Standing.unknown(report_of(records("p"), interrupted=True), "agent", "the run was interrupted")
    (run.directory / COMPARISON_FILE).write_text(sealed_standing(stale))
    assert stored_standing(run) is None
