"""Sixty nights with long names, on a desktop and on a phone."""

import pytest

from holdfire.grading.standing import BaselineUsed, Standing
from holdfire.nightly.account import AgentNight
from holdfire.nightly.history import render_history
from holdfire.nightly.links import ServedLinks
from holdfire.nightly.report import render_night_html
from tests.support.nights import agent_night, night_of
from tests.support.runs import RUN_ID, records, report_of

AGENT = "platform-triage-with-a-long-prompt@2026.12.1"
SCENARIO = "payments-database-failover-during-a-change-freeze"
HOSTILE = "\"'></a></title><img src=x onerror='window.hacked=1'>"
ENDLESS = "w" * 90
BROKEN_WORDS = """(() => {
  const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  while (walker.nextNode()) {
    for (const word of walker.currentNode.data.matchAll(/\\w+/g)) {
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) found.push(word[0]);
    }
  }
  return [...new Set(found)];
})()"""
OUT_OF_SIGHT = """[...document.querySelectorAll('main *, header *, nav *')].filter(it => {
  const box = it.getBoundingClientRect(), width = document.documentElement.clientWidth;
  return box.width && !it.closest('thead') && (box.left < 0 || box.right > width);
}).map(it => it.outerHTML.slice(0, 80))"""


def result(outcomes, name):
    """Compared with a baseline that passed everything."""
    names = {"s0": SCENARIO, "s1": HOSTILE, "s2": ENDLESS, "s3": "s3", "s4": "s4"}
    used = BaselineUsed(kind="promoted", run_id=RUN_ID, agent=name)
    standing = Standing.against(report_of(records("ppp " * 5, name)), used, report_of(records(outcomes, name)), name)
    changes = tuple(it.model_copy(update={"scenario": names[it.scenario]}) for it in standing.changes)
    agent = agent_night(outcomes, name, cost=1.25, comparison=standing.model_copy(update={"changes": changes}))
    run = agent.run.model_copy(update={"scenarios": {names[key]: it for key, it in agent.run.scenarios.items()}})
    return agent.model_copy(update={"run": run})


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    good, flaky, bad = (result(it, AGENT) for it in ("ppp " * 5, "ppp pfp ppf ppp ppp", "uff fff fff pfp ppp"))
    broken = AgentNight(name=ENDLESS, finished=True, broken=f"{HOSTILE} /srv/{ENDLESS} is missing.")
    nights = [night_of(day, good if day % 7 else flaky) for day in range(61)]
    nights += [night_of(61, bad, broken, result("fff ppp ppp ppp ppp", HOSTILE))]
    links = ServedLinks(nights, folder)
    (folder / "history.html").write_text("".join(render_history(nights, links)))
    (folder / "night.html").write_text("".join(render_night_html(nights[-1], links)))
    return folder


@pytest.mark.parametrize("width", [1400, 1101, 390])
@pytest.mark.parametrize("name", ["night", "history"])
def test_everything_is_in_sight_in_whole_words_and_as_text(page, pages, name, width):
    page.resize(width)
    page.open(pages / f"{name}.html")
    page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
    assert page.evaluate(OUT_OF_SIGHT) == []
    assert set(page.evaluate(BROKEN_WORDS)) <= {ENDLESS}
    assert page.evaluate("[window.hacked ?? 0, document.images.length]") == [0, 0]
    assert {AGENT, SCENARIO, HOSTILE, ENDLESS} <= set(page.texts("a"))


def test_a_phone_shows_the_latest_of_sixty_nights_in_type_of_full_size(page, pages):
    page.resize(390, 800)
    page.open(pages / "history.html")
    latest = """(() => {
      const dot = [...document.querySelectorAll('#series-2 circle')].pop();
      dot.scrollIntoView({block: 'center', inline: 'nearest'});
      const box = dot.getBoundingClientRect(), top = document.elementFromPoint(box.x + 2, box.y + 2);
      return [top.closest('g').textContent.slice(0, 27), scrollX, dot.getScreenCTM().a];
    })()"""
    assert page.evaluate(latest) == ["2030-03-03 02:00 REGRESSION", 0, 1]
    assert (len(page.texts("#series-2 circle")), page.texts("#series-2 .date")[-1]) == (60, "03-03")
