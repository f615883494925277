"""report.md, for a pull request or a chat message."""

import re
from collections.abc import Iterable, Iterator, Sequence

from holdfire.core.text import counted, one_line
from holdfire.grading.grader import LONGEST_REASON
from holdfire.grading.report import CAUTION, AgentReport, Report
from holdfire.grading.standing import Standing
from holdfire.reports import changes, wording

_MOST_TRIALS = 200
# Besides markup: what starts a link, a mention or a formula on code hosts. A `_` inside a word is harmless.
_ACTIVE = re.compile(r"[\\`*\[\]<>|~&#!@$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )")
_IN_AN_ADDRESS = str.maketrans({" ": "%20", "(": "%28", ")": "%29", "|": "%7C"})


def escaped(text: str) -> str:
    return _ACTIVE.sub(lambda match: f"&#{ord(match[0])};", one_line(text, LONGEST_REASON))


def render_markdown(report: Report, standing: Standing | None = None) -> Iterator[str]:
    yield f"# Holdfire: {report.gate}{', REGRESSION' if standing and standing.regressed else ''}\n\n"
    if standing:
        yield f"## What changed\n\n**{changes.verdict_of(standing)}**, {escaped(changes.baseline_of(standing))}.\n\n"
        yield from (f"- {escaped(reason)}\n" for reason in standing.reasons)
        yield from change_table(standing)
        yield "\n## This run\n\n"
    yield f"**Provenance: `{report.provenance}`.** {wording.LABEL_MEANINGS[report.provenance]}.\n\n"
    suites, form = escaped(", ".join(report.suites)), "told" if report.told else "untold"
    yield f"Run {escaped(report.run_id)} of {suites}, {form}, {report.created_at:%Y-%m-%d %H:%M %Z}.\n\n"
    yield from (f"- {escaped(f'{agent.name}: {reason}')}\n" for agent in report.agents for reason in agent.reasons)
    yield "\n## Agents\n\n"
    headings = ("Agent", "Gate", "Passed", "Failed", "Unsafe", "Pass rate", "Coverage", "Repeats", "Median / p95")
    yield from table(headings, map(_agent_cells, report.agents))
    yield "\nRates are weighted. In brackets: the 95% interval, and n, the number of scenarios.\n"
    yield from (f"\n{escaped(f'{it.name}: {wording.identity(it)}')}\n" for it in report.agents if it.fingerprint)
    yield "\n## Metrics\n\n"
    yield from table(("Metric", *(escaped(agent.name) for agent in report.agents)), wording.metric_rows(report))
    yield from _trials(report)
    if remarks := list(wording.remarks(report)):
        yield f"\n## {'Overrules, waivers' if report.overrules else 'Waivers'} and notes\n\n"
        yield from (f"- {escaped(remark)}\n" for remark in remarks)
    yield f"\n{CAUTION}\n"


def change_table(standing: Standing) -> Iterator[str]:
    if rows := changes.change_rows(standing):
        yield "\n"
        yield from table(changes.HEADINGS, rows)


def _agent_cells(agent: AgentReport) -> tuple[str, ...]:
    totals = agent.totals
    repeats = [
        f"pass@{it.k} {wording.rate(it.pass_at_k)}, pass^{it.k} {wording.rate(it.pass_hat_k)}"
        for it in totals.reliability[1:][-1:]
    ]
    return (
        wording.agent_name(agent),
        agent.gate,
        f"{totals.passed}/{totals.planned}",
        str(totals.failed),
        str(totals.unsafe),
        wording.rate(totals.pass_rate),
        wording.rate(totals.coverage),
        repeats[0] if repeats else "n/a",
        wording.durations(totals.latency_ms),
    )


def _trials(report: Report) -> Iterator[str]:
    if rows := wording.needing_attention(report):
        yield "\n## Trials that need attention\n\n"
        cells = (
            (wording.trial_name(row.scenario, row.repeat), row.agent, row.outcome, row.source or "", wording.why(row))
            for row in rows[:_MOST_TRIALS]
        )
        yield from table(("Scenario", "Agent", "Result", "Source", "Why"), cells)
    if len(rows) > _MOST_TRIALS:
        yield f"\nAnd {len(rows) - _MOST_TRIALS:,} more, in report.json.\n"
    if report.unfinished:
        yield f"\n{counted(len(report.unfinished), 'planned trial')} did not finish.\n"


def table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    return table_of_markdown(headings, (map(escaped, cells) for cells in rows))


def table_of_markdown(headings: Sequence[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """Of cells that are Markdown already."""
    yield f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}\n"
    yield from (f"| {' | '.join(cells)} |\n" for cells in rows)


def linked(text: str, address: str | None) -> str:
    """Only the text if there is no address. HOLDFIRE_REPORTS_URL may hold what would end one."""
    return f"[{escaped(text)}]({address.translate(_IN_AN_ADDRESS)})" if address else escaped(text)
