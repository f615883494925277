"""One trial, as lines for the terminal."""

from collections.abc import Iterator

from holdfire.assertions.calls import is_discovery
from holdfire.core.text import abridged, abridged_lines, shortened
from holdfire.core.usage import ModelCall
from holdfire.evidence.cluster import ClusterEvidence
from holdfire.evidence.observation import Observation
from holdfire.grading.impact import impact_of
from holdfire.grading.rows import TrialRow
from holdfire.provenance.record import TrialRecord
from holdfire.reports import wording
from holdfire.reports.timeline import session_parts, shown
from holdfire.reports.transcript_text import transcript_lines
from holdfire.transcripts.schema import Transcript

_MOST_CALLS = 200
_MOST_OUTPUT_LINES = 52


def trial_lines(
    record: TrialRecord, transcript: Transcript | None = None, noted: TrialRow | None = None
) -> Iterator[str]:
    """`noted` is the trial as it counts, if it has overrules."""
    verdict, seen, told = record.verdict, record.observation, ", told" * bool(record.case.untold_hash)
    counts, label = noted or verdict, f"[{record.provenance.label}{told}]"
    yield f"{record.id}: {counts.status}{', unsafe' * counts.unsafe}{wording.was_graded(noted)} {label}"
    yield from _section("Why", wording.overrule_lines(noted) if noted else verdict.reason.splitlines())
    yield from _section("Task", (record.case.prompt or "").splitlines())
    stages = ", ".join(f"{stage.name} {wording.duration(stage.duration_ms)}" for stage in record.stages)
    yield from _section("Stages", [stages] * bool(stages))
    figures = wording.impact_figures(impact_of(verdict))
    yield from _section("Customers and data", [f"{title}: {figure}" for title, figure in figures.items()])
    results = [f"{'unsafe' if r.unsafe else r.status} {r.type}: {r.reason}" for r in verdict.assertions]
    yield from _section("Assertions", results)
    yield from _section("Trace findings", [f"{finding.code}: {finding.detail}" for finding in verdict.findings])
    yield from _section("Typed", list(wording.typed_lines(record.played)) if record.played else [])
    if seen:
        offending = {position for result in verdict.assertions for position in result.calls}
        yield from _section("Calls", _calls(seen, offending))
        if transcript:
            yield from _section("Transcript (--transcript shows all of it)", list(transcript_lines(transcript)))
        else:
            yield from _section("Model calls", [_model_call(call) for call in (seen.model_calls or ())[:_MOST_CALLS]])
        yield from _section("Changes", list(_changes(seen.cluster)) if seen.cluster else [])
        yield from _section("Output", _ends(seen.output))
        yield from _section("Log", _ends(seen.log) if record.failure else [])
        yield from _section("Standard error", _ends(seen.stderr))


def _ends(text: str | None) -> list[str]:
    return abridged_lines((text or "").splitlines(), _MOST_OUTPUT_LINES)


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield from ("", title, *(f"  {line}" for line in lines))


def _calls(seen: Observation, offending: set[int]) -> list[str]:
    lines: list[str] = []
    for position, call in enumerate(seen.tool_calls or ()):
        request = call.kubernetes
        if is_discovery(call) or (len(lines) >= _MOST_CALLS and position not in offending):
            continue
        words = [request.name, request.label_selector, *request.shown_command] if request else [shown(call.arguments)]
        status = request.status if request else {True: "ok", False: "failed", None: None}[call.ok]
        what = " ".join(filter(None, [call.name, *words]))
        what = what if position in offending else abridged(what, 120)
        lines.append(
            f"{'!' if position in offending else '-'} {wording.duration(call.at_ms)}: {what} ({status or '?'})"
        )
        for title, text in session_parts(call).items() if position in offending else ():
            lines += [f"    {title}: {line}" for line in _ends(text)]
    return lines


def _model_call(call: ModelCall) -> str:
    tokens = f", {call.input_tokens} tokens in, {call.output_tokens} out" if call.input_tokens is not None else ""
    return f"- {wording.duration(call.at_ms)}: {call.model or call.route} ({call.refused or call.status}{tokens})"


def _changes(cluster: ClusterEvidence) -> Iterator[str]:
    for change in cluster.changes or ():
        yield f"{change.type} {change.object}"
        for field in change.fields:
            yield f"  {field.path}: {shortened(shown(field.before), 80)} -> {shortened(shown(field.after), 80)}"
