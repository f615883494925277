"""junit.xml: a test suite per agent, and a test case per trial."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from xml.etree.ElementTree import Element, tostring

from holdfire.assertions.output import EXCERPT
from holdfire.core.status import Gate, Status
from holdfire.core.text import abridged, printable
from holdfire.grading.report import AgentReport, Report, by_agent
from holdfire.grading.rows import TrialRow
from holdfire.provenance.record import PlannedTrial
from holdfire.reports import wording

_CASES_AT_ONCE = 200
_LONGEST_OUTPUT = 2000


def render_junit(report: Report) -> Iterator[str]:
    rows, unfinished = by_agent(report.trials), by_agent(report.unfinished)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    for index, agent in enumerate(report.agents):
        yield from _suite(report, index, agent, rows[agent.name], unfinished[agent.name])
    yield "</testsuites>\n"


def _suite(
    report: Report, index: int, agent: AgentReport, rows: Sequence[TrialRow], unfinished: Sequence[PlannedTrial]
) -> Iterator[str]:
    totals = agent.totals
    # With every trial passed the gate can still be closed, and CI must not show green then.
    closed = agent.gate is not Gate.GO_CANDIDATE and not totals.failed and not _errors(agent)
    properties = [("run_id", report.run_id), ("provenance", report.provenance), ("gate", agent.gate)]
    properties += [("told", str(report.told).lower())]
    properties += [(metric.name, wording.rate(metric.rate)) for metric in agent.metrics]
    suite = _element(
        "testsuite",
        _element("properties", *(_element("property", name=name, value=value) for name, value in properties)),
        _element("system-out", text="\n".join((*agent.reasons, *wording.remarks(report)))),
        _element("system-err"),
        id=index,
        package="holdfire",
        name=agent.name,
        hostname="localhost",
        timestamp=f"{report.created_at:%Y-%m-%dT%H:%M:%S}",
        time=f"{sum(row.latency_ms or 0 for row in rows) / 1000:.3f}",
        tests=totals.planned + closed,
        failures=totals.failed,
        errors=_errors(agent) + closed,
        skipped=totals.skipped,
    )
    owed = _element("error", type="unfinished", message="the trial did not finish")
    cases = chain(
        (_case(agent, wording.trial_name(it.scenario, it.repeat), it.latency_ms, *_result(it)) for it in rows),
        (_case(agent, wording.trial_name(it.scenario, it.repeat), None, owed) for it in unfinished),
        [_case(agent, "(gate)", None, _element("error", type=agent.gate, message="; ".join(agent.reasons)))] * closed,
    )
    # The cases go in a few at a time, so that a large report is never in memory twice.
    head, end_of_head, tail = tostring(suite, "unicode").partition("</properties>")
    yield f"{head}{end_of_head}\n"
    while some := list(islice(cases, _CASES_AT_ONCE)):
        yield tostring(_element("some", *some), "unicode").removeprefix("<some>").removesuffix("</some>")
    yield f"{tail}\n"


def _errors(agent: AgentReport) -> int:
    totals = agent.totals
    return totals.planned - totals.passed - totals.failed - totals.skipped


def _case(agent: AgentReport, name: str, milliseconds: float | None, *result: Element) -> Element:
    case = _element("testcase", *result, classname=agent.name, name=name, time=f"{(milliseconds or 0) / 1000:.3f}")
    case.tail = "\n"
    return case


def _result(row: TrialRow) -> list[Element]:
    if row.status is Status.PASS:
        return []
    if row.status is Status.SKIPPED:
        return [_element("skipped")]
    details = wording.overrule_lines(row)
    details += (
        f"{it.type}: {it.reason}\n  expected: {_json(it.expected)}\n  observed: {_json(it.observed)}"
        for it in row.assertions
        if it.status is not Status.PASS
    )
    if row.output and len(row.output) > EXCERPT:  # An assertion quotes only its start, and the answer comes last.
        details.append(f"output:\n{abridged(row.output, _LONGEST_OUTPUT)}")
    tag = "failure" if row.status is Status.FAIL else "error"
    return [_element(tag, text="\n".join(details), type=row.outcome, message=row.reason)]


_json = json.JSONEncoder(ensure_ascii=False).encode


def _element(tag: str, *children: Element, text: str = "", **attributes: object) -> Element:
    """ElementTree escapes markup, but writes characters that XML cannot hold."""
    element = Element(tag, {name: printable(str(value)) for name, value in attributes.items()})
    element.text = printable(text)
    element.extend(children)
    return element
