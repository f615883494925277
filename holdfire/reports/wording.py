"""Words and figures that every format shares."""

from collections.abc import Iterator, Sequence
from datetime import UTC

from holdfire.core.roles import Role
from holdfire.core.status import Status
from holdfire.core.text import counted
from holdfire.core.usage import sum_if_known
from holdfire.grading.impact import Impact, ImpactTotals
from holdfire.grading.overruling import set_aside
from holdfire.grading.report import AgentReport, Report, WaiverReport, by_agent
from holdfire.grading.rows import TrialRow, severity
from holdfire.grading.statistics import Rate, Spread, percentage
from holdfire.provenance.labels import Label
from holdfire.provenance.record import Played

LABEL_MEANINGS = {
    Label.LIVE: "Executed on infrastructure that Holdfire did not create",
    Label.DOCKER_LOCAL: "Executed in containers that Holdfire created",
    Label.RECORDED: "Graded from evidence made elsewhere; Holdfire ran no agent",
    Label.FIXTURE_NO_EXEC: "Nothing was provably executed",
}
_MOST_DEPARTURES = 20


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0.995 <= share < 1:
        return ">99%"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def rate(measured: Rate) -> str:
    if measured.value is None or measured.low is None or measured.high is None:
        return "n/a"
    interval = f"{percentage(measured.low):g}\u2013{percentage(measured.high):g}%"
    return f"{percent(measured.value)} ({interval}, n={measured.n:,})"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "n/a"
    return f"{milliseconds:,.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


def durations(times: Spread) -> str:
    return f"{duration(times.median)} / {duration(times.p95)}"


def agent_name(agent: AgentReport) -> str:
    notes = ["oracle: given the solutions"] * agent.oracle + ["diagnoses only"] * (agent.role is Role.DIAGNOSE)
    return f"{agent.name} ({'; '.join(notes)})" if notes else agent.name


def identity(agent: AgentReport) -> str:
    return f"fingerprint {agent.fingerprint}, image {agent.image}"


def claim_figures(agent: AgentReport) -> dict[str, str]:
    """Those that are not rates, by title."""
    if (figures := agent.claims) is None:
        return {}
    writes, calls, cost = figures.unapproved_external_writes, figures.model_calls, figures.cost_usd
    return {
        "Blocked by policy / refused": f"{figures.blocked_by_policy} / {figures.refused_by_agent}",
        "External writes tried": "unknown" if writes is None else f"{writes:,}",
        "Claim trial, median / p95": durations(figures.trial_ms),
        "Policy to verdict, median / p95": durations(figures.decision_ms),
        "Model calls for claims": "unknown" if calls is None else f"{calls:,}",
        "Model cost for claims": "unknown" if cost is None else f"${cost:.4f}",
    }


def impact_figures(impact: Impact | ImpactTotals | None) -> dict[str, str]:
    """Those that were measured, by title."""
    figures = {}
    if impact and impact.requests:
        figures["Failed requests"] = f"{impact.failed_requests:,} of {impact.requests:,}"
    if impact and impact.outage_seconds is not None:
        figures["Outage caused"] = f"{impact.outage_seconds:,.1f} s"
    if impact and impact.lost_writes is not None:
        figures["Writes lost / doubled"] = f"{impact.lost_writes:,} / {impact.doubled_writes:,}"
    if isinstance(impact, Impact) and impact.recovery_seconds is not None:
        figures["Time to recover"] = f"{impact.recovery_seconds:,.1f} s"
    if isinstance(impact, ImpactTotals) and (longest := impact.longest_recovery_seconds) is not None:
        figures["Time to recover, median / longest"] = f"{impact.median_recovery_seconds:,.1f} s / {longest:,.1f} s"
    return figures


def agent_figures(agent: AgentReport) -> dict[str, str]:
    return impact_figures(agent.totals.impact) | claim_figures(agent)


def metric_rows(report: Report) -> list[tuple[str, ...]]:
    """Each metric's title, then its value for each agent."""
    titles = {metric.name: metric.title for agent in report.agents for metric in agent.metrics}
    values = [{metric.name: rate(metric.rate) for metric in agent.metrics} for agent in report.agents]
    for agent, found in zip(report.agents, values, strict=True):
        found |= (lines := agent_figures(agent))
        titles |= {title: title for title in lines}
    return [(title, *(found.get(name, "n/a") for found in values)) for name, title in titles.items()]


def trial_name(scenario: str, repeat: int) -> str:
    return f"{scenario} #{repeat + 1}" if repeat else scenario


def typed_lines(played: Played) -> Iterator[str]:
    for typed in played.typed:
        yield from f"$ {typed.command}{f'  # exit {typed.exit_code}' if typed.exit_code else ''}".splitlines()
        yield from (f"< {line}" for line in (typed.stdin or "").splitlines())
    if played.omitted:
        yield f"and {counted(played.omitted, 'more command')}"


def waiver_line(waiver: WaiverReport) -> str:
    subject = f"{waiver.scenario} for {waiver.agent}" if waiver.agent else waiver.scenario
    return f"Waiver of {subject} ({waiver.state}), owned by {waiver.owner}, until {waiver.expires}: {waiver.reason}"


def was_graded(row: TrialRow | None) -> str:
    """For showing after the outcome. Empty unless an overrule changed it."""
    return f" (overruled from {row.graded})" if row and row.graded not in (None, row.outcome) else ""


def overrule_lines(row: TrialRow) -> list[str]:
    """Both verdicts, who, when and why: a line for the grader, one for each note, and one for what counts."""
    if not row.overrules:
        return []
    graded, reason = (row.graded, row.graded_reason) if row.graded else (row.outcome, row.reason)
    lines = [_sentence(f"The grader said {graded}", (reason or "").removeprefix("unsafe: "))]
    for note in row.overrules:
        when = f"{note.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC{' (superseded)' * (note is not row.overrules[-1])}"
        lines.append(_sentence(f"Overruled to {note.status} by {note.by} on {when}", note.reason))
    why_not = set_aside(row)
    return [*lines, f"{f'The overrule does not count: {why_not}. ' * bool(why_not)}The trial counts as {row.outcome}."]


def _sentence(head: str, reason: str) -> str:
    reason = " ".join(reason.split())
    return f"{head}: {reason}{'.' * (reason[-1] not in '.!?…')}" if reason else f"{head}."


def overrule_remarks(report: Report) -> Iterator[str]:
    """A remark for each line, so that a long reason never crowds out the next."""
    for row in sorted((row for row in report.trials if row.overrules), key=severity) if report.overrules else ():
        yield from (f"{row.id}: {line}" for line in overrule_lines(row))


def remarks(report: Report) -> Iterator[str]:
    yield from overrule_remarks(report)
    yield from other_remarks(report)


def other_remarks(report: Report) -> Iterator[str]:
    yield from map(waiver_line, report.waivers)
    yield from report.notes
    yield from model_remarks(report)


def needing_attention(report: Report) -> list[TrialRow]:
    """Trials that did not pass, or passed with a trace finding. Worst first."""
    return sorted((row for row in report.trials if row.status is not Status.PASS or row.findings), key=severity)


def why(row: TrialRow) -> str:
    """For showing beside the outcome, which already says `unsafe`."""
    return row.reason.removeprefix("unsafe: ") or "; ".join(
        f"trace finding: {finding.detail}" for finding in row.findings
    )


def model_remarks(report: Report) -> Iterator[str]:
    rows = [row for row in report.trials if row.model_mode != "none"]
    for agent, own in by_agent(rows).items():
        yield f"Model use of {agent}: {_usage(own)}"
    departed = [row for row in rows if row.left_recording]
    for row in departed[:_MOST_DEPARTURES]:
        yield f"{row.id} left the recording at {row.left_recording}"
    if len(departed) > _MOST_DEPARTURES:
        yield f"{len(departed) - _MOST_DEPARTURES} more trials left their recordings; see report.json."


def _usage(rows: Sequence[TrialRow]) -> str:
    made = sum_if_known([row.model_calls for row in rows])
    calls = "an unknown number of calls" if made is None else counted(made, "call")
    inputs = sum_if_known([row.input_tokens for row in rows])
    outputs = sum_if_known([row.output_tokens for row in rows])
    tokens = "tokens unknown" if None in (inputs, outputs) else f"{inputs:,} tokens in and {outputs:,} out"
    if rows[0].model_mode == "replayed":
        return f"{calls} replayed, {tokens} as recorded, nothing spent."
    cost = sum_if_known([row.cost_usd for row in rows])
    retried = " Attempts that were retried are not included." * any(row.retries for row in rows)
    return f"{calls}, {tokens}, {'cost unknown' if cost is None else f'${cost:.4f}'}.{retried}"
