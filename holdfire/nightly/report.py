"""A night's own report: as Markdown, as HTML and in the terminal. Each leads with what changed."""

from collections.abc import Iterator
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from holdfire.core.settings import Settings
from holdfire.core.text import counted, listed
from holdfire.grading.report import CAUTION
from holdfire.nightly import wording as words
from holdfire.nightly.account import AgentNight, Night
from holdfire.nightly.links import Links, StoredLinks
from holdfire.nightly.stored import NIGHT_FILE, known_nights
from holdfire.reports import changes
from holdfire.reports.html import render_page
from holdfire.reports.links import link_to
from holdfire.reports.markdown import change_table, escaped, table
from holdfire.reports.terminal import plain, styled
from holdfire.reports.write import write_file

_TEMPLATE = Path(__file__).with_name("templates") / "night.html.j2"


def write_night(night: Night) -> None:
    folder = words.night_folder(night.id)
    write_file(folder / NIGHT_FILE, [night.model_dump_json(indent=2, ensure_ascii=True), "\n"])
    write_file(folder / "report.md", render_night_markdown(night))
    links = StoredLinks(known_nights(Settings().home), str(folder))
    write_file(folder / "report.html", render_night_html(night, links))


def render_night_html(night: Night, links: Links) -> Iterator[str]:
    return render_page(_TEMPLATE, night=night, words=words, links=links)


def render_night_markdown(night: Night) -> Iterator[str]:
    yield f"# Holdfire nightly: {night.gate}\n\n{escaped(words.summary(night))}\n\n## What changed\n"
    for agent in words.worst_first(night):
        yield from _agent_markdown(agent)
    if night.problems:
        yield "\n## Steps that failed\n\n"
        yield from (f"- {escaped(line)}\n" for line in words.problem_lines(night))
    yield "\n## Agents\n\n"
    yield from table(words.HEADINGS, map(words.cells, words.worst_first(night)))
    page = link_to(words.night_folder(night.id) / "report.html")
    yield f"\n[This night]({page}) · [History]({link_to(words.local_history())})\n"
    yield f"\n{night.id}, seed {night.seed}, repeats {night.repeats}. {CAUTION}\n"


def _agent_markdown(agent: AgentNight) -> Iterator[str]:
    yield f"\n### {escaped(agent.name)}: {words.outcome(agent)}\n\n"
    yield from (f"- {escaped(line)}\n" for line in words.findings(agent))
    if agent.run and (path := words.local_report(agent)):
        yield f"- [Report of run {agent.run.run_id}]({link_to(path)}), labelled `{agent.run.provenance}`\n"
    if agent.export:
        yield f"- Exported to {escaped(agent.export.location)}\n"
    if agent.comparison:
        yield from change_table(agent.comparison)
    if agent.promote:
        yield f"\nTo make this run the baseline:\n\n    {' '.join(agent.promote.splitlines())}\n"


def print_night(night: Night, console: Console) -> None:
    console.print(Text(f"{night.id}, seed {night.seed}{', told' * night.told}. What changed:"), soft_wrap=True)
    for agent in words.worst_first(night):
        console.print(Text.assemble(plain(agent.name, "bold"), " ", styled(words.outcome(agent))))
        rows = changes.change_rows(agent.comparison) if agent.comparison else ()
        lines = [*words.findings(agent), *(f"{it[1]} {it[0]}: {it[2]} -> {it[3]}" for it in rows)]
        lines += [f"To make this run the baseline: {agent.promote}"] if agent.promote else []
        lines += [f"Report: {path}"] if (path := words.local_report(agent)) else []
        lines += [f"Export: {agent.export.location}"] if agent.export else []
        for line in lines:
            console.print(Text("  ") + plain(line), soft_wrap=True)
    table = Table(*words.HEADINGS, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        column.overflow = "fold"
    for agent in words.worst_first(night):
        table.add_row(*map(plain, words.cells(agent)))
    console.print(table)
    for line in words.problem_lines(night):
        console.print(plain(line, "bold red"), soft_wrap=True)
    if night.notified:
        console.print(plain(f"Told {listed(night.notified)}."), soft_wrap=True)
    if night.pruned:
        console.print(Text(f"Pruned {counted(len(night.pruned), 'old run')}."))
    console.print(Text.assemble("Gate: ", styled(night.gate)))
    console.print(plain(f"Report: {words.night_folder(night.id) / 'report.html'}"), soft_wrap=True)
