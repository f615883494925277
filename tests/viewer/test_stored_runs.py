"""The viewer on the runs that releases stored, and on damaged ones."""

import shutil
import socket
from pathlib import Path

import pytest

from holdfire.grading.report import build_report
from holdfire.provenance.exports import file_hashes
from holdfire.provenance.store import RunStore, load_run
from holdfire.reports.links import trial_anchor
from holdfire.reports.write import write_reports
from holdfire.viewer import following
from holdfire.viewer.following import Follower
from tests.support.in_process import command
from tests.support.runs import FIXTURE, RUN_ID, plan_for, records, reseal, stored
from tests.support.viewer import WIDTHS, assert_inert, assert_readable, get, viewing

TESTS = Path(__file__).parents[1]
SAMPLES = sorted(
    plan.parent
    for pattern in ("*/stored/*/*", "compatibility/*/*/*/runs/*")
    for plan in TESTS.glob(f"{pattern}/plan.json")
)
RUNS = {run.plan.run_id: run for run in map(load_run, SAMPLES)}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name, run in RUNS.items():
        shutil.copytree(run.directory, home / "runs" / name)
    (home / "up").mkdir()
    (home / "up/station.json").write_text("{}")
    return home


@pytest.fixture(scope="module")
def root(home):
    before = file_hashes(home)
    with viewing(home, "--port", 0) as printed:
        yield printed["reports_url"]
    assert file_hashes(home) == before


def test_every_trial_of_every_sample_has_its_story(root):
    assert len(RUNS) > 10
    for name, run in RUNS.items():
        report = build_report(run)
        assert f'<h1 id="gate">{report.gate}</h1>' in get(f"{root}/runs/{name}/report.html").text
        for row in report.trials:
            story = get(f"{root}/runs/{name}/story?scenario={row.scenario}&agent={row.agent}&repeat={row.repeat}")
            assert f'<h2><span class="pill {row.outcome}">' in story.text


@pytest.mark.parametrize("width", WIDTHS)
def test_the_list_is_searched_and_filtered_and_leads_to_a_transcript_of_the_first_release(root, page, width):
    run = load_run(next(TESTS.glob("transcripts/stored/0.1.0/*")))
    trial = run.records[0]
    page.resize(width)
    page.open(root)
    assert page.texts(".run > div > a") == sorted(RUNS, reverse=True)
    assert_readable(page, ".run > div")
    page.open(f"{root}/index.html#label=live")
    assert set(page.texts(".run > div > a")) == {name for name, it in RUNS.items() if it.plan.label == "live"}
    page.open(root)
    page.type("#q", f"{trial.case.id} {trial.agent.name} {run.plan.run_id[-6:]}")
    assert page.texts(".run > div > a") == [run.plan.run_id]
    page.open(
        page.evaluate("document.querySelector('.run:not([hidden]) a').href")
        + trial_anchor(trial.case.id, trial.agent.name)
    )
    assert page.wait(".step h5")[0].startswith("Turn 1") and page.texts(".command pre") and page.texts(".result pre")
    assert_inert(page)


def test_a_trial_is_put_beside_another_run_but_never_beside_another_label(tmp_path, page):
    for name, trials in {"a": records("p"), "b": records("f", "other"), "c": records("p", provenance=FIXTURE)}.items():
        plan = plan_for(trials, trials[0].provenance.label).model_copy(update={"run_id": name, "night": "n"})
        store = RunStore.create(tmp_path / "runs" / name, plan)
        store.add(trials[0].model_copy(update={"run_id": name}))
        store.finish()
    with viewing(tmp_path, "a", "--port", 0) as printed:
        page.open(link := printed["url"] + trial_anchor("s0", "agent"))
        page.wait("#elsewhere select")
        assert page.evaluate("[...document.querySelectorAll('#elsewhere option')].map(it => it.text)")[1:] == [
            "other, the same night"
        ]
        page.evaluate("document.querySelector('#elsewhere select').focus()")
        page.send("Input.dispatchKeyEvent", type="keyDown", key="ArrowDown", windowsVirtualKeyCode=40)
        assert page.wait(".versus .pill") == ["pass", "fail"]
        page.open(f"{link}&beside=c/agent")
        page.wait("#detail .remark", "Evidence labelled recorded and fixture-no-exec is never compared.")
        assert len(page.texts(".verdict")) == 1


def test_only_reports_are_served_only_for_reading_and_only_with_the_token(root):
    name, origin = next(iter(RUNS)), root.rpartition("/")[0]
    paths = {
        f"{root}/runs/{name}/plan.json": 200,
        f"{origin}/": 404,
        f"{origin}/guess/runs/{name}/report.html": 404,
        f"{root}/up/station.json": 404,
        f"{root}/runs/%2e%2e/up/station.json": 404,
        f"{root}/runs/..%2f..%2fruns%2f{name}/report.html": 404,
        f"{root}/runs/{'x' * 500}/report.html": 404,
        f"{root}/runs/a%00b/report.html": 404,
        f"{root}/runs/{name}/story?repeat=x": 404,
        f"{root}/nights/none/report.html": 404,
        f"{root}/history/index.html": 200,
    }
    assert origin.startswith("http://127.0.0.1:")
    assert {path: get(path).status_code for path in paths} == paths


def test_an_export_opens_and_its_link_is_the_same_the_next_time(tmp_path):
    archive, links = TESTS / "provenance/stored/0.1.0/export.zip", []
    for _ in range(2):
        with viewing(tmp_path, archive) as printed:
            assert '<h1 id="gate">NO_GO</h1>' in get(printed["url"]).text
            links.append(printed["url"])
    assert links[0] == links[1] and list(tmp_path.iterdir()) == []


def test_bad_input_gets_a_message(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    code, said = command(capsys, "view", "nothing")
    assert code == 4 and "There is no run 'nothing'" in said
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, said = command(capsys, "view", "--port", taken.getsockname()[1])
    assert code == 1 and "Choose another with --port" in said


def test_a_run_that_is_edited_while_it_is_read_is_never_shown_as_sound(tmp_path, page):
    run = stored(tmp_path / "runs" / RUN_ID, records("p f"))
    with viewing(tmp_path, RUN_ID, "--port", 0) as printed:
        page.open(printed["url"])
        assert page.texts("h1") == ["NO_GO"]
        reseal(run.directory / "records/s1.agent.r0.a1.json", lambda it: it["verdict"].update(status="pass"))
        page.wait("#alarms", "s1.agent.r0.a1 was edited and sealed again")
        assert page.texts("h1, .agent .pill") == ["DAMAGED"] * 2
        (run.directory / "plan.json").write_text("{}")
        page.wait("#offline", "its seal does not match")
        assert get(printed["url"]).status_code == 409
        assert ">DAMAGED<" in get(f"{printed['reports_url']}/index.html").text


@pytest.mark.parametrize("in_batches", [False, True])
def test_a_large_run_is_shown_from_its_report_until_its_records_are_read(tmp_path, monkeypatch, in_batches):
    monkeypatch.setattr(following, "_READ_AT_ONCE_BYTES", 0)
    store = RunStore.create(tmp_path, plan_for(trials := records("p f u")))
    for trial in trials:
        store.add_batch([trial]) if in_batches else store.add(trial)
    write_reports(run := store.finish(), build_report(run))
    path = tmp_path / "report.json"
    path.write_text(path.read_text().replace('"gate": "NO_GO"', '"gate": "GO_CANDIDATE"'))
    follower = Follower(tmp_path)
    first = follower.quickly()
    assert (first.checked, first.report.gate, len(first.report.trials)) == (False, "GO_CANDIDATE", 3)
    assert first.run.record(trials[1].id) == trials[1]
    checked = follower.checked()
    assert (checked.report.gate, checked.report.trials, checked.damage) == ("NO_GO", first.report.trials, [])
    assert follower.quickly() is checked and checked.run.record(trials[2].id) == trials[2]
