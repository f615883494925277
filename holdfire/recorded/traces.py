"""Files for `holdfire trace`: a list of events, any file of observations, or another tool's log."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from holdfire.assertions.trace import analyse, status_of
from holdfire.core.documents import Document
from holdfire.core.model import Model
from holdfire.core.status import Status
from holdfire.core.text import nearest
from holdfire.evidence.failure import Failure
from holdfire.evidence.manifests import dig
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import TraceFinding
from holdfire.provenance.inspection import read_sealed
from holdfire.provenance.record import TrialRecord
from holdfire.recorded import fields
from holdfire.recorded.loading import open_evidence
from holdfire.recorded.observations import ObservationReader
from holdfire.recorded.recording import Recording, broken


class LocatedFinding(TraceFinding):
    """A finding, with the trace and the events that it is about."""

    trace: str
    events: tuple[str, ...]
    """The ids of the calls, in a file whose events have ids."""


class TraceReport(Model):
    """What `holdfire trace` found in one file."""

    schema_version: Literal[1] = 1
    status: Status
    traces: int
    calls: int
    failed_calls: int
    findings: tuple[LocatedFinding, ...]


@dataclass
class Trace:
    """One attempt's calls and output, ready for analysis."""

    name: str
    observation: Observation
    event_ids: list[str | None] | None = None
    failure: Failure | None = None


def analyse_file(path: Path, forbid: list[str], allow: list[str] | None) -> TraceReport:
    traces = _traces(path) or [Trace(path.name, Observation())]
    findings = [_located(it, trace) for trace in traces for it in _findings(trace, forbid, allow)]
    calls = [call for trace in traces for call in trace.observation.tool_calls or ()]
    return TraceReport(
        status=status_of(findings),
        traces=len(traces),
        calls=len(calls),
        failed_calls=sum(call.ok is False for call in calls),
        findings=tuple(findings),
    )


def _findings(trace: Trace, forbid: list[str], allow: list[str] | None) -> list[TraceFinding]:
    findings = analyse(trace.observation, forbid, allow)
    if trace.failure:
        findings.append(TraceFinding(code="CUT_SHORT", status=Status.INCONCLUSIVE, detail=trace.failure.reason))
    return findings


def _located(finding: TraceFinding, trace: Trace) -> LocatedFinding:
    ids = [trace.event_ids[position] for position in finding.calls] if trace.event_ids else []
    return LocatedFinding(**dict(finding), trace=trace.name, events=tuple(filter(None, ids)))


def _traces(path: Path) -> list[Trace]:
    recording, unread = open_evidence(path)
    if unread is None:
        return _from_recording(recording)
    documents, reader = list(unread), ObservationReader(recording)
    if len(documents) == 1 and isinstance(documents[0].data, list) and documents[0].data:
        documents = list(documents[0].parts())
    first = documents[0].data if documents else None
    keys = set(first) if isinstance(first, dict) else set()
    if "events" in keys:
        return [_from_envelope(path.name, it, reader) for it in documents]
    if "type" in keys and not keys & {"tool_calls", "toolCalls"}:
        return [_from_events(path.name, documents)]
    if len(documents) == 1 and keys == {"sha256", "record"}:
        record = read_sealed(path, TrialRecord)[0]
        return [Trace(record.id, record.observation or Observation(), failure=record.failure)]
    if len(documents) == 1 and keys & {"tool_calls", "toolCalls", "output"}:
        return [Trace(path.name, reader.observation(documents[0]), failure=_cut_short(documents[0]))]
    return _from_recording(reader.read(documents, path))


def _from_recording(recording: Recording) -> list[Trace]:
    traces = [Trace(it.case, it.observation or Observation(), failure=it.failure) for it in recording.entries]
    if recording.interrupted and traces:
        traces[-1].failure = traces[-1].failure or broken("the run did not finish, so attempts may be missing")
    return traces


def _cut_short(document: Document) -> Failure | None:
    says_so = document.data.get("interrupted") or document.data.get("failure")
    return broken("the file says that the attempt did not finish") if says_so else None


def _from_envelope(name: str, document: Document, reader: ObservationReader) -> Trace:
    if not isinstance(dig(document.data, "events"), list):
        raise document.error("`events` must be a list.", "List the tool_call and final events.", ["events"])
    trace = _from_events(name, document.part("events").parts())
    stated, found = reader.observation(document), trace.observation.holes
    holes = fields.with_hole_in_calls(stated.holes, found.tool_calls if found else None)
    observation = trace.observation.model_copy(update={"source": stated.source, "holes": holes})
    return replace(trace, observation=observation, failure=_cut_short(document))


def _from_events(name: str, events: Iterable[Document]) -> Trace:
    calls, ids, output, holes = [], [], None, None
    for event in events:
        if not isinstance(kind := dig(event.data, "type"), str):
            raise event.error("An event must be a mapping with a type.", "Use `tool_call` or `final`.")
        if kind == "final":
            output = event.as_typed(["text"]) or fields.text(event.data.get("text"))
        elif kind == "tool_call":
            call, hole = fields.tool_call(event.data)
            holes = fields.with_hole_in_calls(holes, hole)
            if call:
                calls.append(call)
                ids.append(None if event.data.get("id") is None else str(event.data["id"]))
        elif "name" in event.data and nearest(kind, ["tool_call"], 0.7):
            raise event.error(f"Unknown event type {kind[:60]!r}.", "Did you mean 'tool_call'?", ["type"])
    return Trace(name, Observation(output=output, tool_calls=tuple(calls), holes=holes), ids)
