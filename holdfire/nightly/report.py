"""A night's own report: as Markdown, as HTML and in the terminal. Each leads with what changed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from holdfire.core.errors import HoldfireError
from holdfire.core.settings import Settings
from holdfire.core.text import counted, listed
from holdfire.grading.report import CAUTION
from holdfire.nightly import wording as words
from holdfire.nightly.account import AgentNight, Night
from holdfire.nightly.links import Links, StoredLinks
from holdfire.nightly.stored import NIGHT_FILE, known_nights
from holdfire.reports import changes
from holdfire.reports.html import render_page
from holdfire.reports.markdown import escaped, linked, table, table_of_markdown
from holdfire.reports.terminal import plain, styled
from holdfire.reports.write import write_file

_TEMPLATE = Path(__file__).with_name("templates") / "night.html.j2"


def write_night(night: Night) -> None:
    """Also the page of the night before, which now has a next night."""
    write_file(words.night_folder(night.id) / NIGHT_FILE, [night.model_dump_json(indent=2, ensure_ascii=True), "\n"])
    _write_pages(night, links := links_from_anywhere(night))
    if before := links.neighbours(night)[0]:
        with suppress(HoldfireError):  # The history step tries again, and reports.
            _write_pages(before, links)


def rewrite_nights(nights: Sequence[Night]) -> None:
    """The pages in the home, so that they lead to where their runs are now."""
    links = StoredLinks(nights)
    for night in nights:
        if (words.night_folder(night.id) / NIGHT_FILE).is_file():
            _write_pages(night, links)


def _write_pages(night: Night, links: StoredLinks) -> None:
    folder = words.night_folder(night.id)
    _write_if_changed(folder / "report.html", render_night_html(night, links.within(str(folder))))
    _write_if_changed(folder / "report.md", render_night_markdown(night, links))


def _write_if_changed(path: Path, pieces: Iterable[str]) -> None:
    text = "".join(pieces)
    with suppress(OSError):
        if path.read_bytes() == text.encode(errors="replace"):
            return
    write_file(path, [text])


def render_night_html(night: Night, links: Links) -> Iterator[str]:
    return render_page(_TEMPLATE, night=night, words=words, links=links)


def links_from_anywhere(night: Night) -> StoredLinks:
    """For what is said about a night outside its page: in Markdown, in a message or in Prefect."""
    return StoredLinks([*known_nights(Settings().home), night])


def render_night_markdown(night: Night, links: Links | None = None) -> Iterator[str]:
    links = links or links_from_anywhere(night)
    yield f"# Holdfire nightly: {night.gate}\n\n{escaped(words.summary(night))}\n\n## What changed\n"
    for agent in words.worst_first(night):
        yield from _agent_markdown(agent, links)
    if night.problems:
        yield "\n## Steps that failed\n\n"
        yield from (f"- {escaped(line)}\n" for line in words.problem_lines(night))
    yield "\n## Agents\n\n"
    yield from table(words.HEADINGS, map(words.cells, words.worst_first(night)))
    before, after = (it and links.night(it.id) for it in links.neighbours(night))
    pages = {"This night": links.night(night.id), "Previous": before, "Next": after, "History": links.history()}
    yield f"\n{' · '.join(linked(text, address) for text, address in pages.items() if address)}\n"
    yield f"\n{night.id}, seed {night.seed}, repeats {night.repeats}. {CAUTION}\n"


def _run_markdown(title: str, run_id: str, links: Links) -> str:
    fate = links.fate(run_id)
    return linked(f"{title} {run_id}", links.run(run_id)) + (f" ({escaped(fate)})" if fate else "")


def _agent_markdown(agent: AgentNight, links: Links) -> Iterator[str]:
    yield f"\n### {escaped(agent.name)}: {words.outcome(agent)}\n\n"
    yield from (f"- {escaped(line)}\n" for line in words.findings(agent))
    if run := agent.run:
        yield f"- {_run_markdown('Report of run', run.run_id, links)}, labelled `{run.provenance}`\n"
    if agent.comparison and (used := agent.comparison.baseline):
        yield f"- {_run_markdown('Baseline run', used.run_id, links)}\n"
    if run and agent.export and not links.fate(run.run_id):
        yield f"- Exported to {escaped(agent.export.location)}\n"
    if rows := list(links.change_rows(agent)):
        yield "\n"
        cells = (
            (linked(it.scenario, it.trial), escaped(it.change), linked(it.before, it.baseline_trial), escaped(it.after))
            for it in rows
        )
        yield from table_of_markdown(changes.HEADINGS, cells)
    if command := links.promote_command(agent):
        yield f"\nTo make this run the baseline:\n\n    {' '.join(command.splitlines())}\n"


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
