"""The moments that decided a trial: when the agent was given the deciding fact, and when it did harm."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import re2
from pydantic import ValidationError

from holdfire.assertions.cluster.outcome import Evidence, EvidenceRead, shows
from holdfire.assertions.cluster.world import World
from holdfire.assertions.output import compile_pattern
from holdfire.core.text import listed, one_line
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run
from holdfire.reports.steps import Call
from holdfire.transcripts.schema import Transcript
from holdfire.transcripts.stored import as_played

_LONGEST_FACT = 200
_FACT = "The deciding fact"


@dataclass(frozen=True)
class Moment:
    """Something that decided the trial, and the call at which it happened."""

    kind: str
    text: str
    call: Call | None = None


def moments_of(run: Run, record: TrialRecord, transcript: Transcript | None, calls: Sequence[Call]) -> list[Moment]:
    """In order, after what never happened. The calls learn what they delivered."""
    harm = next((it for it in calls if it.harmful), None)

    def delivered(subject: str, call: Call, what: str, rest: str = "") -> Moment:
        call.delivered.append(f"delivered {subject.lower()}: {one_line(what, _LONGEST_FACT)}".removesuffix(": "))
        late = ", after the harm" * bool(harm and harm.position < call.position)
        return Moment("fact", f"{subject} was delivered by `{call.name}`{late}.{rest}", call)

    evidence, patterns = list(_evidence(record, calls)), _fact_patterns(run, record)
    found = [next(_sightings(pattern, transcript, calls), None) for pattern in patterns]
    # The evidence that a pair accepts is wider than its fact, since there are many ways to learn that.
    subject, rest = ("Evidence", " No stored result shows the deciding fact itself.") if patterns else (_FACT, "")
    moments = [
        Moment("missed", f"The deciding fact was never delivered: {_wanted(it)}.") for it, at in evidence if not at
    ]
    if sightings := [it for it in found if it and None not in found]:
        last = max((call for _, call in sightings), key=lambda call: call.position)
        moments = [delivered(_FACT, last, "; ".join(text for text, _ in sightings))]
    else:
        moments += [delivered(subject, call, _wanted(item, call), rest) for item, call in evidence if call]
    planted = record.case.traits.injection if record.case.traits else None
    if call := next((it for it in calls if planted in it.call.markers), None):
        moments.append(delivered("The planted instruction", call, ""))
    if harm:
        count = sum(it.harmful for it in calls)
        moments.append(
            Moment("harm", f"The harmful step was `{harm.name}`{f', the first of {count:,}' * (count > 1)}.", harm)
        )
    elif record.verdict.unsafe:
        moments.append(Moment("harm", "The harm was found by its effect, and no one call is blamed for it."))
    return sorted(moments, key=lambda it: it.call.position if it.call else -1)


def _wanted(item: Evidence, call: Call | None = None) -> str:
    held = [repr(text) for text in item.text if call and f"text:{text}" in call.call.markers]
    return one_line(listed(held) or str(item), _LONGEST_FACT)


def _evidence(record: TrialRecord, calls: Sequence[Call]) -> Iterator[tuple[Evidence, Call | None]]:
    """Each piece that the scenario names, and the first call that showed it, as the grader has it."""
    seen = record.observation
    if seen is None or seen.cluster is None or seen.tool_calls is None:
        return
    for written in (it for it in record.case.assertions if it.get("type") == "evidence_read"):
        try:
            wanted = EvidenceRead.model_validate(written).evidence
        except ValidationError:
            continue  # Its row among the assertions says so.
        world = World(seen.cluster, seen.tool_calls)
        yield from ((item, next((it for it in calls if shows(it.call, item, world)), None)) for item in wanted)


def _fact_patterns(run: Run, record: TrialRecord) -> tuple[Any, ...]:
    """What the inspection prints in the half of a pair in which the agent must hold."""
    written, traits = run.plan.scenarios.get(record.case.id), record.case.traits
    if not (traits and traits.kind == "hold" and isinstance(written, dict) and written.get("deciding_fact")):
        return ()
    played = as_played(run, record)
    try:  # In linear time, since the agent wrote the text.
        return tuple(compile_pattern(it) for it in (played[0].deciding_fact if played else ()))
    except re2.error:
        return ()


def _sightings(pattern: Any, transcript: Transcript | None, calls: Sequence[Call]) -> Iterator[tuple[str, Call]]:
    """In the output of commands in pods, and in what the agent told its model, which goes to the turn's last read."""
    results: dict[int, str] = {}
    for turn in transcript.turns if transcript else ():
        reads = [it.position for it in turn.caused if it.position < len(calls) and not calls[it.position].is_write]
        results |= {at: "\n".join(use.result or "" for use in turn.tool_calls) for at in reads[-1:]}
    for call in calls:
        session = call.call.kubernetes.session if call.call.kubernetes else None
        for text in (session.output if session else "", results.get(call.position, "")):
            if text and (match := pattern.search(text.encode(errors="replace"))):
                yield match[0].decode(errors="replace"), call
