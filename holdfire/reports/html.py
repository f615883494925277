"""A run's page. As report.html it holds its trials' stories; in the viewer it asks for each one."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass

from markupsafe import Markup

from holdfire.core.text import one_line, printable
from holdfire.grading.report import Report
from holdfire.grading.rows import OUTCOMES, TrialRow, severity
from holdfire.grading.standing import Standing
from holdfire.provenance.run import Run
from holdfire.reports import changes, wording
from holdfire.reports.pages import TEMPLATES, script_of
from holdfire.reports.pages import render_page as render_page
from holdfire.reports.story import Room, story_of

MOST_STORIES = 2000
MOST_CHARACTERS = 20_000_000
"""A browser is slow to open more. The worst trials have their stories, and the grid has every trial."""
_IN_A_FILE = Room(steps=150, characters=6000)
_SYMBOLS = dict(zip(OUTCOMES, "!\u00d7E?\u00f8\u2026\u2013\u2713", strict=True))


@dataclass(frozen=True)
class OtherRun:
    """A run whose trials can be put beside this one's."""

    kind: str
    title: str
    run: str
    of: str | None = None
    """The agent here that it is for. None for each."""
    agent: str | None = None
    """That agent's counterpart there, if it has another name."""


@dataclass(frozen=True)
class Served:
    """What the viewer knows about a run, and a file cannot."""

    version: str
    running: bool = False
    damage: Sequence[str] = ()
    remarks: Sequence[str] = ()
    others: Sequence[OtherRun] = ()


def render_html(run: Run, report: Report) -> Iterator[str]:
    return render_run(run, report, changes.stored_standing(run), None)


def render_run(run: Run, report: Report, standing: Standing | None, served: Served | None) -> Iterator[str]:
    rows = sorted(report.trials, key=lambda row: (severity(row), not row.findings))
    others = list({it.kind: it for it in (*(served.others if served else ()), *_others(run, standing))}.values())
    return render_page(
        TEMPLATES / "report.html.j2",
        report=report,
        plan=run.plan,
        standing=standing,
        served=served,
        others=others,
        overruled=[row for row in rows if row.overrules],
        index=_index(report, rows, others, served is not None),
        stories=() if served else _stories(run, rows[:MOST_STORIES]),
        script=script_of(*(TEMPLATES / f"{name}.js" for name in ("page", "trials", "report")), then="start();"),
    )


def render_story(run: Run, row: TrialRow, room: Room) -> str:
    return "".join(render_page(TEMPLATES / "story.html.j2", story=story_of(run, row, room), plan=run.plan))


def _stories(run: Run, rows: Iterable[TrialRow]) -> Iterator[Markup]:
    characters = 0
    for row in rows:
        yield Markup(story := render_story(run, row, _IN_A_FILE))
        if (characters := characters + len(story)) > MOST_CHARACTERS:
            return


def _others(run: Run, standing: Standing | None) -> Iterator[OtherRun]:
    if standing and (used := standing.baseline):
        yield OtherRun(f"baseline:{standing.agent}", "its baseline", used.run_id, standing.agent, used.agent)
    if run.plan.rerun_of:
        yield OtherRun("rerun", "the run that it repeats", run.plan.rerun_of)
    if run.plan.regrade_of:
        yield OtherRun("regrade", "the earlier grading", run.plan.regrade_of)


def _index(report: Report, rows: Sequence[TrialRow], others: Sequence[OtherRun], served: bool) -> Markup:
    """Every trial, in the order of the stories. Names and reasons stand once, since there may be 100,000 trials."""
    agents = {agent.name: at for at, agent in enumerate(report.agents)}
    scenarios: dict[str, tuple[int, tuple[object, ...]]] = {}
    reasons, trials = {"": 0}, list[tuple[object, ...]]()
    for row in rows:
        if row.scenario not in scenarios:
            about = (printable(row.title), row.critical, row.pair, " ".join(row.tags))
            scenarios[row.scenario] = len(scenarios), about
        reason = reasons.setdefault(wording.why(row), len(reasons))
        place = scenarios[row.scenario][0], agents[row.agent], row.repeat, row.attempt
        notes = (row.graded if row.graded != row.outcome else None, len(row.overrules)) if row.overrules else ()
        trials.append((*place, severity(row), reason, *notes))
    for trial in report.unfinished:
        at = scenarios.setdefault(trial.scenario, (len(scenarios), (trial.scenario, trial.critical, None, "")))[0]
        trials.append((at, agents[trial.agent], trial.repeat, 0, OUTCOMES.index("unfinished"), 0))
    index = {
        "id": report.run_id,
        "served": served,
        "outcomes": OUTCOMES,
        "symbols": _SYMBOLS,
        "others": [*map(asdict, others)],
        "agents": [*agents],
        "scenarios": [(name, *about) for name, (_, about) in scenarios.items()],
        "reasons": [one_line(reason, 300) for reason in reasons],
        "trials": trials,
    }
    return Markup(json.dumps(index, separators=(",", ":")).replace("<", "\\u003c"))
