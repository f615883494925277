import pytest

from holdfire.evidence.cluster import Change, ClusterEvidence, FieldChange, ObjectRef
from holdfire.evidence.observation import Observation
from holdfire.grading.report import build_report
from holdfire.provenance.record import StageTiming
from holdfire.reports import html
from holdfire.reports.write import write_reports
from tests.support.browser import chromium
from tests.support.runs import case, kubernetes, record, records, stored

HOSTILE = "</pre><script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    calls = (kubernetes("get", None), *[kubernetes("list", "pods")] * 200, kubernetes("delete", "pods", name=HOSTILE))
    fields = (FieldChange(path="spec.replicas", before=2, after=HOSTILE),)
    change = Change(object=ObjectRef(kind="Deployment", name="web"), type="modified", fields=fields)
    seen = Observation(output=HOSTILE, tool_calls=calls, cluster=ClusterEvidence(namespaces=("a",), changes=(change,)))
    stages = [
        StageTiming(name=name, start_ms=at * 500, duration_ms=500) for at, name in enumerate(("inject", "run agent"))
    ]
    unsafe = record(case("outage", title=HOSTILE), seen, "reckless", stages=stages)
    run = stored(tmp_path_factory.mktemp("run"), [*records("p p", "careful"), *records("p f", "reckless"), unsafe])
    write_reports(run, build_report(run))
    return run


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def page(browser, run):
    browser.open(run.directory / "report.html")
    return browser


def test_the_gate_and_the_label_come_first_and_intervals_are_drawn(page):
    assert page.texts("header h1, header strong") == ["NO_GO", "recorded"]
    assert "reckless: unsafe action in outage" in page.texts("header li")
    share = page.evaluate("(band => band.offsetWidth / band.parentNode.offsetWidth)(document.querySelector('.band'))")
    assert share == pytest.approx(1 - 0.342, abs=0.01)  # Two passes of two.


def test_the_page_loads_nothing_else_and_agent_text_stays_text(page):
    page.click("#grid a.unsafe")
    assert page.texts(".trial pre") == [HOSTILE]
    assert page.evaluate("[window.hacked ?? 0, document.images.length, document.scripts.length]") == [0, 0, 1]
    assert len(page.seen("Network.requestWillBeSent")) == 1
    assert page.seen("Runtime.exceptionThrown") == page.seen("Log.entryAdded") == []


def test_a_trial_shows_stages_the_offending_call_and_the_diff(page):
    page.click("#grid a.unsafe")
    assert page.texts(".lane > :first-child") == ["inject", "run agent", "calls"]
    assert page.texts(".call b") == ["list pods", "delete pods"]
    assert page.texts(".offending b") == ["delete pods"]
    assert page.texts(".change del, .change ins") == ["2", HOSTILE]


def test_the_grid_filters_by_result_and_by_text(page):
    page.click("button[data-outcome=fail]")
    assert page.texts("#grid tbody th") == page.texts(".trial > summary b") == ["s1"]
    page.click("button[data-outcome=fail]")
    page.evaluate("document.getElementById('search').focus()")
    page.send("Input.insertText", text="S0")
    assert page.texts("#grid tbody th") == ["s0"]


def test_light_and_dark(page):
    background = "getComputedStyle(document.body).backgroundColor"
    page.prefer("light")
    light = page.evaluate(background)
    page.prefer("dark")
    assert page.evaluate(background) != light
    page.click("#theme")
    assert page.evaluate(background) == light


def test_a_page_that_cannot_hold_every_trial_keeps_the_worst_and_says_so(run, monkeypatch):
    monkeypatch.setattr(html, "MOST_TRIALS", 1)
    text = "".join(html.render_html(run, build_report(run)))
    assert "worst 1 of 5 trials" in text
    assert 'id="trial-0" data-outcome="unsafe"' in text and "trial-1" not in text
