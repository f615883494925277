"""The Markdown of runs' and nights' artifacts.

Their tables are Markdown too. In a table artifact one of Prefect's two UIs shows a link as text, and the other makes
markup of text.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from holdfire.core.status import Status
from holdfire.core.text import counted, shortened
from holdfire.grading.report import Report
from holdfire.grading.rows import OUTCOMES, severity
from holdfire.grading.standing import Standing
from holdfire.nightly import wording as words
from holdfire.nightly.account import AgentNight, Night
from holdfire.reports import changes, wording
from holdfire.reports.links import link_to, scenario_anchor, trial_anchor
from holdfire.reports.markdown import escaped, linked, render_markdown, table_of_markdown
from holdfire.reports.write import FILES
from holdfire.runs.active import ActiveRun

_MOST_ROWS = 500
_LONGEST_WHY = 400
# A link's target or a line of code, which stay as they are; a character that `escaped` spelt out; the dot after WWW.
_SPELT = re.compile(r"(?P<kept>\]\([^)\n]*\)|^    .*)|&#(?P<code>\d+);|(?<=www)\.", re.IGNORECASE | re.MULTILINE)


def for_the_ui(markdown: str) -> str:
    """Respells what `escaped` wrote, so that it reads as the same text in both of Prefect's UIs.

    The older shows a character's number as it is. The newer finds addresses after it has undone every escape, and makes
    links of them, so an empty comment splits each.
    """

    def respelt(match: re.Match[str]) -> str:
        if match["kept"]:
            return match[0]
        character = chr(int(match["code"])) if match["code"] else "."
        is_inside_a_word = markdown[match.start() - 1 : match.start()].strip() != ""
        return "<!---->" * (character in ":.@" and is_inside_a_word) + f"\\{character}"

    return _SPELT.sub(respelt, markdown)


def tally(report: Report) -> str:
    """Such as `4 of 6 passed (1 fail, 1 error)`. A lenient policy opens the gate on trials that did not pass."""
    counts = Counter(row.outcome for row in report.trials) + Counter(unfinished=len(report.unfinished))
    others = ", ".join(f"{counts[it]:,} {it}" for it in OUTCOMES if counts[it] and it != Status.PASS)
    return f"{counts[Status.PASS]:,} of {counts.total():,} passed" + f" ({others})" * bool(others)


def standing_line(standing: Standing) -> str:
    return f"{changes.verdict_of(standing)}, {changes.baseline_of(standing)}: {'; '.join(standing.reasons)}".rstrip(
        ": "
    )


def next_commands(run: ActiveRun, report: Report) -> dict[str, str]:
    """By what each does."""
    commands = {"To finish it": run.how_to_resume} if report.interrupted else {}
    if any(row.status in (Status.FAIL, Status.ERROR) for row in report.trials):
        commands["To rerun what failed or ended in an error"] = run.how_to_rerun("--failed")
    return {**commands, "To rerun it": run.how_to_rerun()}


def night_commands(night: Night) -> dict[str, str]:
    commands = {"To finish the night": f"holdfire nightly --resume {night.id}"} if night.incomplete else {}
    for agent in words.worst_first(night):
        if agent.run:
            commands[f"To rerun {agent.name}"] = f"holdfire rerun {agent.run.run_id}"
    return commands


def commands_section(commands: dict[str, str]) -> Iterator[str]:
    if commands:
        yield f"\n## Running it again\n\nIn {escaped(str(Path.cwd()))}:\n"
        yield from (f"\n{escaped(purpose)}:\n\n    {command}\n" for purpose, command in commands.items())


def gate_page(run: ActiveRun, report: Report, outcome: str, standing: Standing | None) -> Iterator[str]:
    link = report_link(run)
    yield f"# {outcome}\n\n"
    if standing:
        yield f"{escaped(standing_line(standing))}.\n\n"
        if rows := list(_changes(standing, link)):
            yield from (*table_of_markdown(changes.HEADINGS, rows), "\n")
    yield f"{tally(report)}. {linked('Open the report', link)}\n"
    yield from commands_section(next_commands(run, report))
    yield f"\n## This run{' alone' if standing else ''}: {report.gate}\n\n"
    yield "".join(render_markdown(report)).partition("\n\n")[2]  # Without its own title.


def trials_page(run: ActiveRun, report: Report) -> Iterator[str]:
    link, rows = report_link(run), sorted(report.trials, key=severity)
    yield f"{tally(report)}, labelled `{report.provenance}`.\n\n"
    cells = (
        (
            linked(
                wording.trial_name(row.scenario, row.repeat), link + trial_anchor(row.scenario, row.agent, row.repeat)
            ),
            escaped(row.agent),
            row.outcome,
            escaped(shortened(wording.why(row), _LONGEST_WHY)),
        )
        for row in rows[:_MOST_ROWS]
    )
    if rows:
        yield from (*table_of_markdown(("Scenario", "Agent", "Result", "Why"), cells), "\n")
    if len(rows) > _MOST_ROWS:
        yield linked(f"And {counted(len(rows) - _MOST_ROWS, 'more trial')}", link)


def agents_page(night: Night) -> Iterator[str]:
    rows = (
        (*map(escaped, words.cells(agent)), linked("Report", link) if (link := _report_of(agent)) else "none")
        for agent in words.worst_first(night)
    )
    return table_of_markdown((*words.HEADINGS, "Report"), rows)


def changes_page(night: Night) -> Iterator[str]:
    """Nothing if nothing changed."""
    rows = [
        (escaped(agent.name), *row)
        for agent in words.worst_first(night)
        if agent.comparison
        for row in _changes(agent.comparison, _report_of(agent))
    ]
    if rows:
        yield from table_of_markdown(("Agent", *changes.HEADINGS), rows)


def report_link(run: ActiveRun) -> str:
    return link_to(run.store.directory / FILES["html"])


def _report_of(agent: AgentNight) -> str | None:
    return link_to(path) if (path := words.local_report(agent)) else None


def _changes(standing: Standing, report: str | None) -> Iterator[tuple[str, ...]]:
    present = {it.scenario for it in standing.changes or () if it.after}
    for scenario, *rest in changes.change_rows(standing):
        link = report + scenario_anchor(scenario, standing.agent) if report and scenario in present else None
        yield linked(scenario, link), *map(escaped, rest)
