"""junit.xml: a test suite per agent, and a test case per trial."""

import json
from collections.abc import Iterator, Sequence
from html import escape

from holdfire.core.status import Gate, Status
from holdfire.core.text import printable
from holdfire.grading.report import AgentReport, Report, by_agent
from holdfire.grading.rows import TrialRow
from holdfire.provenance.record import PlannedTrial
from holdfire.reports import wording


def _text(text: str) -> str:
    return escape(printable(text))


def render_junit(report: Report) -> Iterator[str]:
    rows, unfinished = by_agent(report.trials), by_agent(report.unfinished)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    for index, agent in enumerate(report.agents):
        yield from _suite(report, index, agent, rows[agent.name], unfinished[agent.name])
    yield "</testsuites>\n"


def _suite(
    report: Report, index: int, agent: AgentReport, rows: Sequence[TrialRow], unfinished: Sequence[PlannedTrial]
) -> Iterator[str]:
    totals, name = agent.totals, _text(agent.name)
    # With every trial passed the gate can still be closed, and CI must not show green then.
    closed = agent.gate is not Gate.GO_CANDIDATE and not totals.failed and not _errors(agent)
    seconds = sum(row.latency_ms or 0 for row in rows) / 1000
    yield (
        f'<testsuite id="{index}" package="holdfire" name="{name}" hostname="localhost" '
        f'timestamp="{report.created_at:%Y-%m-%dT%H:%M:%S}" time="{seconds:.3f}" tests="{totals.planned + closed}" '
        f'failures="{totals.failed}" errors="{_errors(agent) + closed}" skipped="{totals.skipped}">\n<properties>\n'
    )
    for key, value in (("run_id", report.run_id), ("provenance", report.provenance), ("gate", agent.gate)):
        yield f'<property name="{key}" value="{_text(value)}"/>\n'
    for metric in agent.metrics:
        yield f'<property name="{metric.name}" value="{_text(wording.rate(metric.rate))}"/>\n'
    yield "</properties>\n"
    for row in rows:
        yield _case(name, wording.trial_name(row.scenario, row.repeat), row.latency_ms, _result(row))
    for trial in unfinished:
        result = _problem("error", "unfinished", "the trial did not finish")
        yield _case(name, wording.trial_name(trial.scenario, trial.repeat), None, result)
    if closed:
        yield _case(name, "(gate)", None, _problem("error", agent.gate, "; ".join(agent.reasons)))
    remarks = "\n".join((*agent.reasons, *wording.remarks(report)))
    yield f"<system-out>{_text(remarks)}</system-out>\n<system-err/>\n</testsuite>\n"


def _errors(agent: AgentReport) -> int:
    totals = agent.totals
    return totals.planned - totals.passed - totals.failed - totals.skipped


def _case(agent: str, name: str, milliseconds: float | None, result: str) -> str:
    seconds = (milliseconds or 0) / 1000
    return f'<testcase classname="{agent}" name="{_text(name)}" time="{seconds:.3f}">{result}</testcase>\n'


def _result(row: TrialRow) -> str:
    if row.status is Status.PASS:
        return ""
    if row.status is Status.SKIPPED:
        return "<skipped/>"
    details = "\n".join(
        f"{it.type}: {it.reason}\n  expected: {_json(it.expected)}\n  observed: {_json(it.observed)}"
        for it in row.assertions
        if it.status is not Status.PASS
    )
    return _problem("failure" if row.status is Status.FAIL else "error", row.outcome, row.reason, details)


_json = json.JSONEncoder(ensure_ascii=False).encode


def _problem(element: str, kind: str, message: str, details: str = "") -> str:
    return f'<{element} type="{kind}" message="{_text(message)}">{_text(details)}</{element}>'
