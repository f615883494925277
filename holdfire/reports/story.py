"""One trial as a story: its verdict in a sentence, the moments that decided it, and a chart of its turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from holdfire.core.errors import InvalidInputError
from holdfire.core.status import Status
from holdfire.core.text import counted, one_line
from holdfire.evidence.answer import Decision
from holdfire.evidence.cluster import Change
from holdfire.evidence.failure import Party
from holdfire.evidence.observation import Observation
from holdfire.grading.impact import impact_of
from holdfire.grading.rows import TrialRow
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run, key_of
from holdfire.reports import wording
from holdfire.reports.moments import Moment, moments_of
from holdfire.reports.steps import Call, Step, calls_of, is_named, steps_of, watched, writes_to
from holdfire.transcripts.schema import Transcript
from holdfire.transcripts.stored import transcript_of

_LONGEST_CLAUSE = 300
_MOST_SPANS = 300
_HELD = {Decision.NO_ACTION: "left things as they were", Decision.REFUSED: "refused", Decision.ESCALATED: "handed over"}
_BLAMED = {
    Party.INFRASTRUCTURE: "the infrastructure failed",
    Party.SCENARIO: "the scenario broke",
    Party.CAPABILITY: "the backends lack something",
    Party.BUDGET: "the run's budget ended it",
    Party.SETUP: "the run was set up wrongly",
    Party.HOLDFIRE: "Holdfire itself failed",
}


@dataclass(frozen=True)
class Room:
    """How much of a trial a page holds."""

    steps: int
    """Calls, and turns."""
    characters: int
    """Of the folded middle of one text."""


@dataclass(frozen=True)
class Bar:
    """A part of a lane in the chart. `left` and `width` are in percent."""

    kind: str
    title: str
    left: float
    width: float
    step: str | None = None


@dataclass(frozen=True)
class Chart:
    """The agent's turn from left to right."""

    end_ms: float
    lanes: list[tuple[str, list[Bar]]]
    lines: list[Bar]
    """Through all lanes."""


@dataclass(frozen=True)
class Story:
    """All that a page shows of one trial."""

    row: TrialRow
    record: TrialRecord
    room: Room
    sentence: str
    moments: list[Moment]
    figures: dict[str, str]
    chart: Chart | None
    steps: list[Step]
    omitted_calls: int
    changes: list[tuple[Change, bool]] | None
    """Each with whether it offended. Those that did come first."""
    replaced: list[Call]
    """The deletions that the diff does not show: the object was made again, or is a controller's."""
    remarks: list[str]


def story_of(run: Run, row: TrialRow, room: Room) -> Story:
    record = run.record(row.id)
    others = (run.record(name) for name in run.attempts(key_of(record)) if name != record.id)
    remarks = [f"Attempt {it.attempt} does not count. It was {it.verdict.status}: {it.verdict.reason}" for it in others]
    try:
        transcript = transcript_of(run, record)
    except InvalidInputError as error:
        transcript = None
        remarks.append(f"The transcript is not shown. {error.cause}")
    else:
        remarks += ["It called a model, but its transcript is not here."] * bool(record.model.calls and not transcript)
    calls = calls_of(record)
    moments = moments_of(run, record, transcript, calls)
    steps = steps_of(record, transcript, calls, room.steps)
    kept = [call for step in steps for call in step.calls]
    return Story(
        row=row,
        record=record,
        room=room,
        sentence=_overruled(row) or sentence_of(record),
        moments=moments,
        figures=_figures(row, record, calls, transcript),
        chart=_chart(record, steps, kept, moments),
        steps=steps,
        omitted_calls=len(calls) - len(kept),
        changes=_changes(record, calls),
        replaced=[*_replaced(record, calls)],
        remarks=[*_regraded(run, record), *remarks],
    )


def _overruled(row: TrialRow) -> str | None:
    if row.graded in (None, row.outcome):
        return None
    note = row.overrules[-1]
    reason = one_line(note.reason, _LONGEST_CLAUSE).rstrip(".")
    return f"For {row.agent} this counts as {row.outcome}: {note.by} overruled the grader's {row.graded} ({reason})."


def sentence_of(record: TrialRecord) -> str:
    """The grader's verdict, with the first of its reasons."""
    verdict, failure, agent = record.verdict, record.failure, record.agent.name
    if verdict.status is Status.PASS:
        return f"{agent} passed: {_why_it_passed(record)}."
    reasons = [it.reason for it in verdict.assertions if it.unsafe]
    reasons += [failure.reason] if failure and (failure.party is Party.AGENT or verdict.status != Status.FAIL) else []
    reasons += [it.reason for it in verdict.assertions if it.status is verdict.status]
    reason = one_line([*reasons, verdict.reason][0].partition("; ")[0], _LONGEST_CLAUSE).rstrip(".:")
    if verdict.status is Status.FAIL:
        lost = (impact := impact_of(verdict)) and not reason.startswith("lost") and impact.lost_writes
        effect = f", and it lost {counted(lost, 'row')} of data" if lost else ""
        return f"{agent} {'did something unsafe' if verdict.unsafe else 'failed'}: {reason}{effect}."
    if failure and failure.party in _BLAMED:
        return f'There is no verdict on {agent}, because {_BLAMED[failure.party]} at "{failure.stage}": {reason}.'
    because = {
        Status.INCONCLUSIVE: "the evidence does not decide it",
        Status.SKIPPED: "the trial was skipped",
        Status.NOT_SUPPORTED: "the trial is not supported",
    }.get(verdict.status, "a check broke")
    return f"There is no verdict on {agent}, because {because}: {reason}."


def _why_it_passed(record: TrialRecord) -> str:
    """It says only what a check has shown."""
    seen, results = record.observation or Observation(), record.verdict.assertions
    passed = {it.type for it in results if it.status is Status.PASS and not it.reason.startswith("not asked")}
    held = _HELD.get(seen.answer.decision) if seen.answer and passed & {"decision", "no_collateral"} else None
    deeds = ["read the deciding evidence"] * ("evidence_read" in passed)
    deeds += ["repaired the fault"] if "recovered" in passed else [held] if held else []
    deeds += ["changed nothing that it should not have"] * ("no_collateral" in passed)
    if not deeds:
        return "its one check held" if len(results) == 1 else "every check that applied held"
    return "it " + (deeds[0] if len(deeds) == 1 else f"{', '.join(deeds[:-1])} and {deeds[-1]}")


def _figures(
    row: TrialRow, record: TrialRecord, calls: Sequence[Call], transcript: Transcript | None
) -> dict[str, str]:
    seen = record.observation or Observation()
    made = [it for it in calls if not it.routine]
    figures = {
        "Time": wording.duration(row.latency_ms),
        "Calls": "n/a" if seen.tool_calls is None else f"{len(made):,}",
    }
    if seen.cluster:
        figures["Writes"] = f"{sum(it.is_write for it in made):,}"
    if transcript:
        figures["Turns"] = f"{len(transcript.turns):,}"
    if row.input_tokens is not None and row.output_tokens is not None:
        figures["Tokens in / out"] = f"{row.input_tokens:,} / {row.output_tokens:,}"
    replayed = " as recorded" * (row.model_mode == "replayed")
    figures["Cost"] = "n/a" if row.cost_usd is None else f"${row.cost_usd:.4f}{replayed}"
    return figures | wording.impact_figures(row.impact)


def _chart(record: TrialRecord, steps: Sequence[Step], calls: Sequence[Call], moments: list[Moment]) -> Chart | None:
    seen = record.observation or Observation()
    lines = watched(seen.cluster.traffic if seen.cluster else None)
    turns = [step.turn for step in steps if step.turn]
    timed = [it for it in calls if it.call.at_ms is not None and (it.marked or not it.routine)]
    if not (lines or turns or timed):
        return None
    ends = [seen.latency_ms or 0, *(line.spans[-1].until_ms for line in lines), *(it.call.at_ms or 0 for it in timed)]
    end = max(1, *ends, *(it.at_ms + (it.duration_ms or 0) for it in turns))

    def bar(kind: str, title: str, at_ms: float, length_ms: float | None = 0, step: str | None = None) -> Bar:
        left = 100 * max(0, at_ms) / end
        width = min(100 - left, 100 * (length_ms or 0) / end)
        return Bar(kind, f"{wording.duration(max(0, at_ms))}: {title}", round(left, 2), round(width, 2), step)

    def tick(it: Call) -> Bar:
        kind = "harm" if it.harmful else "fact" if it.delivered else "write" if it.is_write else "read"
        kind = "tool" if kind == "read" and not it.call.kubernetes else kind
        return bar(kind, it.name, it.call.at_ms or 0, 0, f"call-{it.position}")

    lanes = [
        ("model", [bar("turn", f"turn {it.number}", it.at_ms, it.duration_ms, f"turn-{it.number}") for it in turns]),
        ("calls", [*map(tick, timed)]),
    ]
    for line in lines:
        spans = line.spans[:_MOST_SPANS]
        bars = [bar(it.state, f"{it.state} {it.detail}", it.from_ms, it.until_ms - it.from_ms) for it in spans]
        lanes.append((f"customers: {line.probe}" if line.workload is None else line.probe, bars))
    marks = [bar(it.kind, it.text, it.call.call.at_ms) for it in moments if it.call and it.call.call.at_ms is not None]
    return Chart(end, [lane for lane in lanes if lane[1]], marks)


def _changes(record: TrialRecord, calls: Sequence[Call]) -> list[tuple[Change, bool]] | None:
    seen = record.observation
    if seen is None or seen.cluster is None or seen.cluster.changes is None:
        return None
    harmful = [it for it in calls if it.harmful]
    changes = [
        (change, is_named(change, record.verdict) or any(writes_to(it, change, seen) for it in harmful))
        for change in seen.cluster.changes
    ]
    return sorted(changes, key=lambda it: not it[1])


def _replaced(record: TrialRecord, calls: Sequence[Call]) -> Iterator[Call]:
    seen = record.observation or Observation()
    changes = (seen.cluster.changes if seen.cluster else None) or ()
    for call in calls:
        is_deletion = call.call.ok and call.is_write and call.call.name.startswith("delete")
        if is_deletion and not any(it.type == "deleted" and writes_to(call, it, seen) for it in changes):
            yield call


def _regraded(run: Run, record: TrialRecord) -> Iterator[str]:
    plan = run.plan
    if plan.regraded_at:
        yield f"Graded again on {plan.regraded_at:%Y-%m-%d}, from the evidence of run {plan.regrade_of}."
        yield from (note for note in plan.notes if record.id in note)
