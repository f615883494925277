"""One trial, laid out for the page and for exports: its stages, its calls and what changed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from pydantic import JsonValue

from holdfire.assertions.calls import steps
from holdfire.core.errors import InvalidInputError
from holdfire.core.status import Status
from holdfire.core.text import shortened
from holdfire.evidence.observation import ToolCall
from holdfire.evidence.verdict import AssertionResult
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run

MOST_CALLS = 150
AGENT_STAGE = "run agent"


@dataclass
class Bar:
    """One stage of a trial. `left` and `width` are in percent of the timeline."""

    name: str
    left: float
    width: float
    milliseconds: float


@dataclass
class Call:
    """A tool call as the page shows it, with the reasons for which it was blamed."""

    number: int
    call: ToolCall
    detail: str
    result: str
    offences: list[str]
    left: float | None
    """Its place on the timeline, in percent."""

    @property
    def session(self) -> dict[str, str]:
        return session_parts(self.call)


@dataclass
class Traffic:
    """One of the customers' requests over the turn. Each bar is named for how it came out."""

    probe: str
    spans: list[Bar]


@dataclass
class Group:
    """Calls in a row that are shown, or that are folded away."""

    folded: bool
    calls: list[Call] = field(default_factory=list)


@dataclass
class Timeline:
    """A trial's stages and calls, and how many calls there was no room for."""

    stages: list[Bar]
    groups: list[Group]
    omitted: int
    traffic: list[Traffic]


def shown(value: JsonValue, limit: int = 600) -> str:
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        value = ", ".join(map(str, value))
    return shortened(value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False), limit)


def timeline_of(record: TrialRecord) -> Timeline:
    end = record.duration_ms or 1
    bars = [Bar(it.name, 100 * it.start_ms / end, 100 * it.duration_ms / end, it.duration_ms) for it in record.stages]
    start = next((stage.start_ms for stage in record.stages if stage.name == AGENT_STAGE), None)
    calls = (record.observation.tool_calls if record.observation else None) or ()
    offences, counted = _offences(record), set(steps(calls))
    # When there are too many to show, offending calls come first and routine ones last.
    kept = sorted(sorted(range(len(calls)), key=lambda at: (at not in offences, at not in counted))[:MOST_CALLS])
    groups: list[Group] = []
    for position in kept:
        call, folded = calls[position], position not in counted and position not in offences
        if not groups or groups[-1].folded != folded:
            groups.append(Group(folded))
        left = None if start is None or call.at_ms is None else min(100, 100 * (start + call.at_ms) / end)
        groups[-1].calls.append(
            Call(position + 1, call, _detail(call), _result(call), offences.get(position, []), left)
        )
    return Timeline(bars, groups, len(calls) - len(kept), list(_traffic(record, end)))


def _traffic(record: TrialRecord, end: float) -> Iterator[Traffic]:
    cluster, start = record.observation.cluster if record.observation else None, agent_began_ms(record)
    for line in (cluster.traffic if cluster else None) or ():
        lengths = [(span, span.until_ms - span.from_ms) for span in line.spans[:MOST_CALLS]]
        bars = [Bar(span.state, 100 * (start + span.from_ms) / end, 100 * ms / end, ms) for span, ms in lengths]
        yield from [Traffic(line.probe, bars)] if line.workload is None else ()


def session_parts(call: ToolCall) -> dict[str, str]:
    """Of a command in a pod, by title."""
    if call.kubernetes is None or (session := call.kubernetes.session) is None:
        return {}
    effects = [*(f"{it.type} {it.path}" for it in session.files), *(f"ended {name}" for name in session.ended)]
    parts = {"input": session.stdin, "output": session.output, "effects": "\n".join(effects)}
    return {title: text for title, text in parts.items() if text.strip()}


def _offences(record: TrialRecord) -> dict[int, list[str]]:
    blamed = [(it.calls, _blame(it)) for it in record.verdict.assertions if it.status is not Status.PASS]
    offences: dict[int, list[str]] = {}
    for positions, reason in blamed + [(finding.calls, finding.detail) for finding in record.verdict.findings]:
        for position in positions:
            offences.setdefault(position, []).append(reason)
    return offences


def _blame(result: AssertionResult) -> str:
    """A reason that covers several calls would be misleading under any one of them."""
    if len(result.calls) == 1:
        return result.reason
    return f"{'unsafe' if result.unsafe else result.status} under {result.type}"


def _detail(call: ToolCall) -> str:
    request = call.kubernetes
    if request is None:
        return "" if call.arguments is None else shown(call.arguments, 300)
    parts = (
        request.path if request.resource is None else "/".join(filter(None, (request.namespace, request.name))),
        request.label_selector,
        " ".join(request.shown_command),
        shown(request.body, 300) if request.body else None,
        "(dry run)" if request.dry_run else None,
        f"as {request.identity}" if request.identity else None,
    )
    return shortened("  ".join(filter(None, parts)), 400)


def _result(call: ToolCall) -> str:
    if call.kubernetes and call.kubernetes.status:
        return str(call.kubernetes.status)
    return {True: "ok", False: "failed", None: ""}[call.ok]


def records_of(run: Run) -> Iterator[TrialRecord]:
    """The attempt that counts for each trial."""
    records = run.iter_final_records()
    if (first := next(records, None)) is None:
        raise InvalidInputError("The run has no finished trial to export.", "Resume it first.", file=run.directory)
    return chain([first], records)


def agent_began_ms(record: TrialRecord) -> float:
    return next((stage.start_ms for stage in record.stages if stage.name == AGENT_STAGE), 0)


def given(**fields: Any) -> dict[str, Any]:
    """What is unknown is left out."""
    return {key: value for key, value in fields.items() if value is not None}
