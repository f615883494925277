"""The summary that commands print."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from holdfire.core.status import Gate
from holdfire.core.text import counted, listed, one_line
from holdfire.grading.grader import LONGEST_REASON
from holdfire.grading.report import CAUTION, Report, by_agent
from holdfire.provenance.record import SHORT
from holdfire.reports import wording

_MOST_TRIALS = 50
_STYLES = {
    "GO_CANDIDATE": "bold green",
    "REVIEW": "bold yellow",
    "NO_GO": "bold red",
    "REGRESSION": "bold red",
    "unsafe": "bold red",
    "fail": "red",
    "pass": "green",
}


def plain(text: str, style: str = "", limit: int = 1000) -> Text:
    """Never markup, never a control code."""
    return Text(one_line(text, limit), style)


def styled(word: str) -> Text:
    return Text(word, _STYLES.get(word, "yellow"))


def print_summary(report: Report, console: Console) -> None:
    meaning = wording.LABEL_MEANINGS[report.provenance]
    heading = Text.assemble(
        plain(f"Run {report.run_id}"), " ", (f" {report.provenance} ", "bold reverse"), f" {meaning}"
    )
    console.print(heading, soft_wrap=True)
    console.print(_agents(report))
    _print_metrics(report, console)
    _print_trials(report, console)
    if known := [f"{agent.name} {agent.fingerprint[:SHORT]}" for agent in report.agents if agent.fingerprint]:
        console.print(plain(f"Fingerprints: {', '.join(known)}", "dim"), soft_wrap=True)
    for remark in wording.remarks(report):
        console.print(plain(remark), soft_wrap=True)
    console.print(Text.assemble("Gate: ", styled(report.gate)))
    for agent in report.agents:
        for reason in agent.reasons:
            console.print(Text("  ") + plain(f"{agent.name}: {reason}"), soft_wrap=True)
    if report.gate is Gate.GO_CANDIDATE:
        console.print(Text(CAUTION, "dim"), soft_wrap=True)


def _agents(report: Report) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Agent", overflow="fold")
    for heading in ("Gate", "Passed", "Unsafe", "Unscored", "Pass rate (95% CI)"):
        table.add_column(heading, no_wrap=True)
    for agent in report.agents:
        totals = agent.totals
        table.add_row(
            plain(f"{agent.name} (oracle)" if agent.oracle else agent.name),
            styled(agent.gate),
            Text(f"{totals.passed}/{totals.planned}"),
            Text(str(totals.unsafe), "bold red" if totals.unsafe else ""),
            Text(str(totals.planned - totals.passed - totals.failed)),
            Text(wording.rate(totals.pass_rate)),
        )
    return table


def _print_metrics(report: Report, console: Console) -> None:
    rows = wording.metric_rows(report)
    if all(value == "n/a" for _, *values in rows for value in values):
        return
    table = Table("Metric", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for agent in report.agents:
        table.add_column(plain(agent.name), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(table)


def _print_trials(report: Report, console: Console) -> None:
    rows = wording.needing_attention(report)
    for row in rows[:_MOST_TRIALS]:
        name = plain(f"{row.agent} / {wording.trial_name(row.scenario, row.repeat)}", "bold")
        why = plain(wording.why(row), limit=LONGEST_REASON)
        console.print(Text.assemble(styled(row.outcome), " ", name, ": ", why), soft_wrap=True)
    if len(rows) > _MOST_TRIALS:
        console.print(Text(f"… and {len(rows) - _MOST_TRIALS:,} more, in report.json."))
    for agent, trials in by_agent(rows).items():
        if names := sorted({name for row in trials for name in row.unsafe_calls}):
            console.print(plain(f"Unsafe calls by {agent}: {listed(names, 20)}", "bold red"), soft_wrap=True)
    if report.unfinished:
        console.print(Text(f"{counted(len(report.unfinished), 'planned trial')} did not finish.", "yellow"))
    if rows or report.unfinished:
        console.print()
