"""The summary that `holdfire nightly` prints."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from holdfire.core.text import counted, listed
from holdfire.nightly import wording as words
from holdfire.nightly.account import Night
from holdfire.reports import changes
from holdfire.reports.terminal import plain, styled


def print_night(night: Night, console: Console) -> None:
    console.print(Text(f"{night.id}, seed {night.seed}. What changed:"), soft_wrap=True)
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
