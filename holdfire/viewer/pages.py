"""The viewer's pages, each made when it is asked for."""

import hashlib
import json
from pathlib import Path

from holdfire.core.text import one_line
from holdfire.nightly.history import render_history
from holdfire.nightly.links import ServedLinks
from holdfire.nightly.report import render_night_html
from holdfire.nightly.stored import known_nights
from holdfire.reports.html import Served, render_run, render_story
from holdfire.reports.pages import TEMPLATES, render_page, script_of
from holdfire.reports.story import Room
from holdfire.viewer.catalogue import Catalogue, MissingError

_OWN = Path(__file__).with_name("templates")
_ROOM = Room(steps=2000, characters=200_000)
_MOST_OFFERS = 100
_CHECKING = "This is the run's stored report. The seals of its records are being checked."


def runs_page(catalogue: Catalogue, since: str | None) -> str | None:
    """None if the page is still as it was at the version `since`."""
    entries = catalogue.entries()
    if (version := hashlib.sha256(repr(entries).encode()).hexdigest()[:16]) == since:
        return None
    script = script_of(TEMPLATES / "page.js", _OWN / "runs.js")
    has_nights = any((catalogue.home / "nights").glob("*")) or any((catalogue.home / "history").glob("*"))
    values = {"entries": entries, "version": version, "home": str(catalogue.home), "has_nights": has_nights}
    return "".join(render_page(_OWN / "runs.html.j2", script=script, **values))


def run_page(catalogue: Catalogue, run_id: str, since: str | None) -> str | None:
    follower = catalogue.follower(run_id)
    now = follower.checked() if since else follower.quickly()
    if now.version == since:
        return None
    remarks = [_CHECKING] * (not now.checked)
    remarks += ["The run was pruned from this home. This is its copy."] * catalogue.is_pruned(follower.directory)
    served = Served(now.version, now.running, [*map(str, now.damage)], remarks, [*catalogue.baselines_of(now.run)])
    return "".join(render_run(now.run, now.report, now.standing, served))


def story(catalogue: Catalogue, run_id: str, scenario: str, agent: str, repeat: int, as_promoted: bool) -> str:
    """A baseline may have fewer repeats, so the first stands in for one that was not planned."""
    now = catalogue.follower(run_id, as_promoted).quickly()
    row = now.rows.get((scenario, agent, repeat if (scenario, agent, repeat) in now.run.planned else 0))
    if row is None:
        raise MissingError(one_line(f"Run {run_id} has no sound record of {scenario} by {agent}."), "")
    return render_story(now.run, row, _ROOM)


def elsewhere(catalogue: Catalogue, run_id: str, scenario: str) -> str:
    """As JSON: who else had the scenario under this label. Those of the same night come first, then the newest."""
    plan, found = catalogue.follower(run_id).quickly().run.plan, []
    others = [it for it in catalogue.entries() if it.id != run_id and it.label == plan.label]
    for entry in sorted(others, key=lambda it: not (plan.night and it.night == plan.night)):
        when = "the same night" if plan.night and entry.night == plan.night else f"run {entry.id}"
        agents = entry.scenarios.get(scenario, ())
        found += [{"run": entry.id, "agent": it, "title": one_line(f"{it}, {when}", 100)} for it in agents]
    return json.dumps(found[:_MOST_OFFERS])


def night_page(home: Path, night_id: str) -> str:
    nights = known_nights(home)
    if (night := next((it for it in nights if it.id == night_id), None)) is None:
        raise MissingError(f"There is no night {one_line(night_id, 100)} in this home.", "")
    return "".join(render_night_html(night, ServedLinks(nights, home)))


def history_page(home: Path) -> str:
    nights = known_nights(home)
    return "".join(render_history(nights, ServedLinks(nights, home)))


def problem_page(text: str, root: str) -> str:
    return "".join(render_page(_OWN / "problem.html.j2", text=text, root=root))
