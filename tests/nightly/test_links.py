"""Nights, their runs, their baselines and the history lead to each other, and no link is dead."""

import re
import shutil
from html import unescape
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pytest

from holdfire.core.errors import HoldfireError
from holdfire.core.waiting import Stop
from holdfire.nightly.history import keep_night, rebuild_history, render_history
from holdfire.nightly.links import ServedLinks
from holdfire.nightly.notification import Message
from holdfire.nightly.report import render_night_html, render_night_markdown
from holdfire.nightly.stored import known_nights
from holdfire.provenance.exports import file_hashes
from holdfire.provenance.places import open_place
from tests.support.in_process import command
from tests.support.nights import ECHO, agent_night, begun_night, night_of, write_project
from tests.support.viewer import viewing

GOOD, WORSE = "p p p p p", "p p p p f"
TRIAL = "#scenario=s4&agent=agent"
TESTS = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Exports lie outside it, and the path holds what an address must escape."""
    (project := tmp_path / "a b#(c)").mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setenv("HOLDFIRE_HOME", str(project / ".holdfire"))
    write_project(project, {"agent": ECHO})
    return project / ".holdfire"


def whole_night(outcomes, prune=False, **options):
    nightly_run = begun_night(outcomes, **options)
    if prune:
        nightly_run.prune(1e-9)
    nightly_run.add_to_history()
    return nightly_run.night


def page_of(home, night):
    return home / "nights" / night.id / "report.html"


def report_of(home, night):
    return (home / "runs" / night.agents[0].run.run_id / "report.html").as_uri()


def follow(page, start, selector):
    """Clicks, and returns the address at which a page then opened."""
    page.open(start)
    page.events.clear()
    page.evaluate(f"document.querySelector({selector!r}).dispatchEvent(new MouseEvent('click', {{bubbles: true}}))")
    Stop().wait_for(lambda: page.send("Page.getFrameTree") and page.seen("Page.loadEventFired"), 30)
    frame = page.seen("Page.frameNavigated")[0]["frame"]
    assert "Holdfire" in page.evaluate("document.title")
    return Path(unquote(urlsplit(frame["url"]).path)).as_uri() + frame.get("urlFragment", "")


def addresses(html):
    return [unescape(it) for it in re.findall(r'<a [^>]*href="([^"#][^"]*)"', html)]


def dead_links(*folders):
    pages = [path for it in folders for path in it.rglob("*.html")]
    assert pages
    found = [(path, it) for path in pages for it in addresses(path.read_text())]
    return [(path, it) for path, it in found if not (path.parent / unquote(it.partition("#")[0])).is_file()]


def test_each_page_leads_to_the_others(home, page, capsys):
    first = whole_night(GOOD)
    command(capsys, "promote", "latest")
    second, history = whole_night(WORSE), home / "history" / "index.html"
    for start, selector, end in (
        (history, "#latest .regressions a", report_of(home, second) + TRIAL),
        (history, "#latest td:nth-child(3) a", page_of(home, second).as_uri()),
        (history, ".nights tr:last-child .first a", page_of(home, first).as_uri()),
        (history, ".scenario-name a", report_of(home, second) + TRIAL),
        (history, ".result.pass", report_of(home, first) + TRIAL),
        (history, "svg a:last-of-type", report_of(home, second)),
        (page_of(home, first), "[rel=next]", page_of(home, second).as_uri()),
        (page_of(home, second), "[rel=prev]", page_of(home, first).as_uri()),
        (page_of(home, second), "#history", history.as_uri()),
        (page_of(home, second), ".changed .name a", report_of(home, second) + TRIAL),
        (page_of(home, second), ".changed [data-label=Baseline] a", report_of(home, first) + TRIAL),
        (page_of(home, second), ".own-run a", report_of(home, second)),
        (page_of(home, second), ".baseline-run a", report_of(home, first)),
    ):
        assert follow(page, start, selector) == end, selector


def test_markdown_and_the_message_lead_to_the_trial(home, capsys, monkeypatch):
    monkeypatch.setenv("HOLDFIRE_REPORTS_URL", "http://127.0.0.1:1/evals/")
    first = whole_night(GOOD)
    command(capsys, "promote", "latest")
    night = whole_night("f f f f f")
    before, now = (f"http://127.0.0.1:1/evals/runs/{it.agents[0].run.run_id}/report.html" for it in (first, night))
    markdown = "".join(render_night_markdown(night))
    assert f"| [s4]({now}{TRIAL}) | regression | [1/1 passed]({before}{TRIAL}) | 0/1 passed |" in markdown
    assert f"[Previous](http://127.0.0.1:1/evals/nights/{first.id}/report.html)" in markdown
    assert f"agent on s4: {now}{TRIAL}" in Message.about(night).body.splitlines()

    crowd = tuple(night.agents[0].model_copy(update={"name": f"agent{at}"}) for at in range(12))
    body = Message.about(night.model_copy(update={"agents": crowd})).body
    linked = [line for line in body.splitlines() if " on s" in line]
    assert len(body) < 3700 and "agent11 (recorded): REGRESSION" in body and 0 < len(linked) < 60
    assert all(line.endswith(f"&agent={line.split()[0]}") for line in linked)


def test_a_scenario_that_one_side_lacks_is_linked_only_on_the_other(home, page, capsys):
    whole_night("p p")
    command(capsys, "promote", "latest")
    for outcomes, linked in (("p", ["1/1 passed"]), ("p p p", ["s2"])):
        page.open(page_of(home, whole_night(outcomes)))
        assert page.texts(".changed td a") == linked


def test_after_pruning_the_pages_lead_to_the_export_or_say_that_the_run_is_gone(home, page, capsys):
    old = whole_night(GOOD, export="exports")
    command(capsys, "promote", "latest")
    exported, lost = whole_night(WORSE, export="exports"), whole_night(WORSE)
    whole_night(GOOD)
    command(capsys, "promote", "latest")
    accounts = {path: path.read_bytes() for path in home.glob("nights/*/night.json")}
    assert len(whole_night(GOOD, prune=True).pruned) == 3

    assert dead_links(home / "nights", home / "history") == []
    assert all(path.read_bytes() == content for path, content in accounts.items())
    export, base = (Path(it.agents[0].export.report) for it in (exported, old))
    assert follow(page, page_of(home, exported), ".changed .name a") == export.as_uri() + TRIAL
    assert follow(page, page_of(home, exported), ".baseline-run a") == base.as_uri()
    assert follow(page, home / "history" / "index.html", ".nights .regressions a") == export.as_uri() + TRIAL
    page.open(page_of(home, lost))
    assert page.texts(".fate") == ["(pruned)", f"(pruned, and exported to {base.parent})"]
    assert page.texts(".own-run a, .changed .name a") == []
    markdown = page_of(home, old).with_suffix(".md").read_text()
    assert f"]({base.as_uri()}) (pruned, and exported to " in markdown and "To make this run" not in markdown


def test_a_history_out_of_reach_leaves_no_link_to_a_pruned_run(home):
    whole_night(GOOD, history="shared")
    assert dead_links(Path("shared")) == []
    shutil.rmtree("shared")
    Path("shared").write_text("a file, where a folder is wanted")
    with pytest.raises(HoldfireError, match="cannot be written"):
        whole_night(GOOD, prune=True, history="shared")
    assert dead_links(home / "nights", home / "history") == []
    assert "(pruned)" in (home / "history" / "index.html").read_text()


def test_another_runners_nights_get_pages_that_stay_in_a_row(home, page):
    place, nights = open_place("shared"), [night_of(day, agent_night("f")) for day in range(4)]
    for night in nights:
        keep_night(place, night)
        rebuild_history(place, most=2)
    for folder in (home / "history", Path(place.location)):
        assert dead_links(folder) == []
        assert follow(page, folder / "index.html", "#last-night") == (folder / f"nights/{nights[3].id}.html").as_uri()
        for before, night in pairwise(nights):
            assert f"{before.id}.html" in addresses((folder / f"nights/{night.id}.html").read_text())


def test_served_pages_stay_within_the_home_and_write_nothing(home, page, capsys):
    base = whole_night(GOOD)
    command(capsys, "promote", "latest")
    exported, lost = whole_night(WORSE, export="exports"), whole_night(WORSE)
    whole = whole_night(GOOD)
    command(capsys, "promote", "latest")
    last, files = whole_night(WORSE, prune=True), file_hashes(home)
    nights, root = known_nights(home), "http://127.0.0.1/under/"
    links = ServedLinks(nights)
    pages = {"history/index.html": render_history(nights, links)}
    pages |= {f"nights/{it.id}/report.html": render_night_html(it, links) for it in nights}
    found = {urljoin(root + path, it).partition("#")[0] for path in pages for it in addresses("".join(pages[path]))}
    runs = [f"runs/{it.agents[0].run.run_id}/report.html" for it in (base, exported, whole, last)]
    assert found == {root + path for path in ("index.html", *pages, *runs)}
    assert [links.fate(it.agents[0].run.run_id) for it in (base, lost)] == ["kept only as a baseline", "pruned"]
    with viewing(home) as viewer:
        for text, night, outcome in (("s4", exported, "fail"), ("1/1 passed", base, "pass")):
            page.open(viewer["url"])
            page.follow("History")
            page.follow("2", ".nights tr:nth-last-child(2)")
            page.follow(text, ".changed")
            assert page.wait(".story h2")[0].startswith(f"{outcome} s4 · agent · {night.agents[0].run.run_id}")
    assert file_hashes(home) == files


def test_known_nights_are_those_of_the_home_and_its_history_that_can_be_read(home):
    assert known_nights(home) == [] and not home.exists()
    own, mended, damaged = (whole_night("p") for _ in range(3))
    keep_night(open_place(str(home / "history")), foreign := night_of(-9999, agent_night("p")))
    for night in (mended, damaged):
        (home / "nights" / night.id / "night.json").write_bytes(b"\xff{")
    (home / "history" / "nights" / f"{damaged.id}.json").write_text("{}")
    shutil.copytree(home / "nights" / own.id, home / "nights" / "copy")
    assert known_nights(home) == [foreign, own, mended]


@pytest.mark.parametrize("sample", ["compatibility/0.1.0/interrupted/night", "nightly/stored/0.2.0"])
def test_stored_nights_open(home, page, capsys, sample):
    shutil.copytree(TESTS / sample, home)
    nights = known_nights(home)
    assert command(capsys, "history", "--json")[1]["nights"] == len(nights) > 0
    assert follow(page, home / "history" / "index.html", "#last-night") == page_of(home, nights[-1]).as_uri()
    assert sorted(page.texts("#agents .name")) == sorted(agent.name for agent in nights[-1].agents)
    assert dead_links(home / "nights", home / "history") == []
