"""report.html, opened as a file in Chromium."""

import shutil

import pytest

from holdfire.evidence.cluster import Change, ClusterEvidence, FieldChange, ObjectRef
from holdfire.evidence.observation import Observation
from holdfire.grading.report import build_report
from holdfire.grading.standing import BaselineUsed, Standing
from holdfire.provenance.store import RunStore, load_run
from holdfire.reports import html
from holdfire.reports.changes import COMPARISON_FILE, sealed_standing
from holdfire.reports.links import scenario_anchor, trial_anchor
from holdfire.reports.write import write_reports
from tests.support.browser import chromium
from tests.support.in_process import command
from tests.support.runs import RUN_ID, case, kubernetes, plan_for, record, records, report_of, stored
from tests.support.viewer import HOSTILE, WIDTHS, assert_inert, assert_readable

LONG_NAME = "an-agent-with-a-name-that-long"
TRACEBACK = "\n".join([*(f"line {number}" for number in range(80)), "ValueError: the cause"])


def written(run):
    write_reports(run, build_report(run))
    return (run.directory / "report.html").as_uri()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    delete = kubernetes("delete", "pods", name=HOSTILE, kind="Pod")
    calls = (kubernetes("get", None), *[kubernetes("list", "pods")] * 200, delete)
    fields = (FieldChange(path="spec.replicas", before=2, after=HOSTILE),)
    changes = (
        Change(object=ObjectRef(kind="Deployment", name="web"), type="modified", fields=fields),
        Change(object=ObjectRef(kind="Pod", name=HOSTILE), type="deleted"),
    )
    cluster = ClusterEvidence(namespaces=("a",), changes=changes)
    seen = Observation(output=HOSTILE, stderr=TRACEBACK, tool_calls=calls, cluster=cluster)
    unsafe = record(case("outage", title=HOSTILE), seen, "reckless")
    trials = [*records("p p", LONG_NAME), *records("p pfp", "reckless"), unsafe]
    return written(stored(tmp_path_factory.mktemp("run"), trials))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def page(browser, url):
    browser.resize(WIDTHS[0])
    browser.open(url)
    return browser


def labels(page):
    return page.evaluate("[...document.querySelectorAll('#grid a')].map(it => it.ariaLabel)")


def test_the_gate_and_the_label_come_first_and_intervals_are_drawn(page):
    assert page.texts("header h1, header strong") == ["NO_GO", "recorded"]
    assert "reckless: unsafe action in outage" in page.texts("header li")
    share = page.evaluate("(band => band.offsetWidth / band.parentNode.offsetWidth)(document.querySelector('.band'))")
    assert share == pytest.approx(1 - 0.342, abs=0.01)  # Two passes of two.


def test_the_page_loads_nothing_else_and_agent_text_stays_text(page):
    assert f"outage{HOSTILE}" in page.texts("#grid th")
    page.click("#grid a.unsafe")
    assert page.wait(".output pre") == [HOSTILE]
    assert len(page.seen("Network.requestWillBeSent")) == 1
    assert_inert(page)


def test_the_harmful_call_and_its_change_are_marked_and_polls_are_folded(page):
    page.click("#grid a.unsafe")
    assert page.wait(".call b") == ["list pods", "delete pods"]
    assert page.texts(".call.harm b") == ["delete pods"]
    assert page.texts(".change > b") == [f"deleted Pod/{HOSTILE}", "modified Deployment/web"]
    assert page.texts(".change.offending > b") == [f"deleted Pod/{HOSTILE}"]
    assert page.texts(".change del, .change ins") == ["2", HOSTILE]


def test_long_text_folds_and_keeps_its_end(page):
    page.click("#grid a.unsafe")
    head, tail = page.wait(".stderr pre")
    assert head.startswith("line 0\n") and tail.endswith("line 79\nValueError: the cause") and "line 40" not in tail
    page.click("#detail .stderr summary")
    assert "\n".join(page.texts(".stderr pre")) == TRACEBACK


def test_repeats_are_in_their_order_and_each_cell_names_its_trial(page):
    assert [it for it in labels(page) if it.startswith("s1") and "reckless" in it] == [
        "s1, reckless: pass",
        "s1 #2, reckless: fail",
        "s1 #3, reckless: pass",
    ]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("S0", ["s0", "s0"]),
        ("that-long", ["s0", "s1"]),
        ("s1.reckless.r2.a1", ["s1 #3"]),
        ("reckless s0", ["s0"]),
        ("fail", ["s1 #2"]),
    ],
)
def test_the_search_finds_scenarios_agents_and_ids_and_is_kept_in_the_address(page, words, found):
    page.type("#search", words)
    assert page.texts("#list b") == found
    page.open(page.evaluate("location.href"))
    assert page.texts("#list b") == found


def test_a_pressed_filter_narrows_the_list_and_still_shows_the_focus(page):
    outline = "getComputedStyle(document.querySelector('[data-outcome=fail]')).outlineStyle"
    page.evaluate("document.querySelector('[data-outcome=fail]').focus({focusVisible: true})")
    page.send("Input.dispatchKeyEvent", type="keyDown", key="Enter", text="\r", windowsVirtualKeyCode=13)
    assert (page.texts("#grid tbody th"), page.texts("#list b")) == (["s1"], ["s1 #2"])
    assert page.evaluate(outline) == "solid"
    page.evaluate("document.getElementById('search').focus()")
    assert page.evaluate(outline) == "none"


def test_every_way_to_a_trial_ends_at_its_own_link(page, url):
    link = url + trial_anchor("s1", "reckless", 1)
    page.click("#list a:nth-child(2)")
    page.wait(".about", "s1 #2 · reckless")
    assert page.evaluate("location.href") == link
    for anchor in (scenario_anchor("s1", "reckless"), "#trial=s1.reckless.r1.a1", "#trial-1"):
        page.open(url + anchor)
        page.wait(".about", "s1 #2 · reckless")
        assert page.evaluate("location.href") == link
    page.open(url + "#trial=none")
    page.wait("#detail", "no such trial")


def test_next_keeps_to_the_filter_and_keeps_the_focus(page):
    page.type("#search", "reckless pass")
    page.evaluate("document.querySelector('#list a').focus()")
    for name, focus in (("s0", "Next"), ("s1", None), ("s1 #3", None)):
        page.send("Input.dispatchKeyEvent", type="keyDown", key="Enter", text="\r", windowsVirtualKeyCode=13)
        page.wait(".about", f"{name} · reckless")
        page.evaluate(f"[...document.links].find(it => it.text == '{focus}')?.focus()")
    page.click(".toolbar a")
    page.wait("#list b")
    assert page.evaluate("document.activeElement.querySelector('b').textContent") == "s0"


@pytest.mark.parametrize("width", WIDTHS)
def test_nothing_is_squeezed(page, url, width):
    page.resize(width)
    assert_readable(page, "#grid th, #list b, #list span, .agent h3")
    page.open(url + trial_anchor("s1", "reckless", 1) + f"&beside=s1.{LONG_NAME}.r0")
    page.wait(".versus")
    assert_readable(page, ".check summary, .verdict, .versus th, .offer")


def test_light_and_dark_and_the_choice_is_kept(page, url):
    background = "getComputedStyle(document.body).backgroundColor"
    page.prefer("light")
    light = page.evaluate(background)
    page.prefer("dark")
    assert page.evaluate(background) != light
    page.click("#theme")
    page.open(url)
    assert page.evaluate(background) == light


def test_without_scripts_the_stories_are_still_there(page, url):
    page.send("Emulation.setScriptExecutionDisabled", value=True)
    page.open(url)
    page.send("Emulation.setScriptExecutionDisabled", value=False)
    assert len(page.texts(".verdict")) == 7


def test_the_grid_is_true_however_few_stories_fit(page, tmp_path, monkeypatch):
    monkeypatch.setattr(html, "MOST_STORIES", 1)
    trials = records(" ".join(["pfp"] * 150))
    store = RunStore.create(tmp_path, plan_for(trials))
    store.add_batch(trials)
    page.open(written(store.finish()))
    assert page.texts("#outcomes button") == ["\u00d7 fail 150", "\u2713 pass 300"]
    page.click("#more-grid")
    assert len(labels(page)) == 450
    page.type("#search", "s149")
    assert labels(page) == ["s149, agent: pass", "s149 #2, agent: fail", "s149 #3, agent: pass"]
    page.click("#grid a.fail")
    page.wait("#detail", "no room")


def test_a_regression_leads_though_the_thresholds_were_met_and_links_go_only_where_the_home_is(page, tmp_path):
    trials = records("p p p p f")
    store = RunStore.create(tmp_path / "runs" / RUN_ID, plan_for(trials).model_copy(update={"night": "n"}))
    store.add_batch(trials)
    run = store.finish(policy={"min_pass_rate": 0.8})
    used = BaselineUsed(kind="promoted", run_id="base", agent="agent")
    worse = Standing.against(report_of(records("p p p p p")), used, build_report(run), "agent")
    (run.directory / COMPARISON_FILE).write_text(sealed_standing(worse))
    page.open(written(run))
    assert (build_report(run).gate, page.texts("h1, .agent .pill")) == ("GO_CANDIDATE", ["REGRESSION"] * 2)
    assert page.texts(".GO_CANDIDATE") == []
    assert page.texts("nav a") == ["Its night", "History", "Its baseline"]
    page.click(".changed td a")
    page.wait(".about", "s4 · agent")
    page.open(shutil.copytree(run.directory, tmp_path / "export") / "report.html")
    assert page.texts("nav a") == ["Its baseline"]


def test_an_overruled_trial_shows_both_verdicts(page, tmp_path, capsys):
    run = stored(tmp_path, records("p f"))
    command(capsys, "overrule", tmp_path, "s1", "--status", "pass", "--reason", HOSTILE, "--by", "on-call")
    assert load_run(tmp_path).overrules
    page.open(run.directory / "report.html")
    assert "s1, agent: pass, overruled from fail" in labels(page)
    page.click("#overrules a")
    assert page.wait(".verdict")[0].startswith("For agent this counts as pass: on-call overruled the grader's fail")
    assert any("The grader said fail" in line and HOSTILE in line for line in page.texts(".overrule"))
    assert_inert(page)
