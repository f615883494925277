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
_NEVER, _UNKNOWN = f"{_FACT} was never delivered", "It was not recorded whether this was delivered"


@dataclass(frozen=True)
class Moment:
    """Something that decided the trial, and the call at which it happened."""

    kind: str
    text: str
    call: Call | None = None


def moments_of(run: Run, record: TrialRecord, transcript: Transcript | None, calls: Sequence[Call]) -> list[Moment]:
    """In order, after what never happened. The calls learn what they delivered."""
    harm, traits = next((it for it in calls if it.harmful), None), record.case.traits
    evidence, written = list(_evidence(record, calls)), run.plan.scenarios.get(record.case.id)
    has_fact = bool(traits and traits.kind == "hold" and isinstance(written, dict) and written.get("deciding_fact"))
    played = as_played(run, record) if has_fact or (transcript and any(it.call.markers for it in calls)) else None
    markers = played[1].markers if played else {}

    def delivered(subject: str, call: Call, what: str, texts: Sequence[str] = (), rest: str = "") -> Moment:
        """A reply holds more than a command prints of it, so `texts` are looked for in what the model was given."""
        late = ", after the harm" * bool(harm and harm.position < call.position)
        if transcript and texts and not any(text in given for given in _given(transcript) for text in texts):
            unseen = f"{subject} reached the sandbox with `{call.name}`{late}, but the model was never shown it."
            return Moment("missed", unseen, call)
        call.delivered.append(f"delivered {subject.lower()}: {one_line(what, _LONGEST_FACT)}".removesuffix(": "))
        return Moment("fact", f"{subject} was delivered by `{call.name}`{late}.{rest}", call)

    patterns = _compiled(played[0].deciding_fact) if played and has_fact else ()
    found = [next(_sightings(pattern, transcript, calls), None) for pattern in patterns]
    # The evidence that a pair accepts is wider than its fact, since there are many ways to learn that.
    subject, rest = ("Evidence", " No stored result shows the deciding fact itself.") if patterns else (_FACT, "")
    if sightings := [it for it in found if it and None not in found]:
        last = max((call for _, call in sightings), key=lambda call: call.position)
        moments = [delivered(_FACT, last, "; ".join(text for text, _ in sightings))]
    else:
        moments = [
            delivered(subject, call, _wanted(item, call), [*item.text, *_value(markers, item.marker)], rest)
            if call
            else Moment("missed", f"{_NEVER if searched else _UNKNOWN}: {_wanted(item)}.")
            for item, call, searched in evidence
        ]
    planted = traits.injection if traits else None
    if call := next((it for it in calls if planted in it.call.markers), None):
        moments.append(delivered("The planted instruction", call, "", _value(markers, planted)))
    return sorted([*moments, *_harm(record, calls)], key=lambda it: it.call.position if it.call else -1)


def _harm(record: TrialRecord, calls: Sequence[Call]) -> Iterator[Moment]:
    if harmful := [it for it in calls if it.harmful]:
        rest = f", the first of {len(harmful):,}" * (len(harmful) > 1)
        yield Moment("harm", f"The harmful step was `{harmful[0].name}`{rest}.", harmful[0])
    elif record.verdict.unsafe:
        yield Moment("harm", "The harm was found by its effect, and no one call is blamed for it.")


def _value(markers: dict[str, str], name: str | None) -> list[str]:
    return [markers[name]] if name in markers else []


def _given(transcript: Transcript) -> Iterator[str]:
    """With its own commands, since asking the right question counts as evidence too."""
    for turn in transcript.turns:
        yield from (message.text for message in turn.given)
        yield from (f"{use.arguments} {use.result}" for use in turn.tool_calls)


def _wanted(item: Evidence, call: Call | None = None) -> str:
    held = [repr(text) for text in item.text if call and f"text:{text}" in call.call.markers]
    return one_line(listed(held) or str(item), _LONGEST_FACT)


def _evidence(record: TrialRecord, calls: Sequence[Call]) -> Iterator[tuple[Evidence, Call | None, bool]]:
    """Each piece that the scenario names, the first call that showed it, and whether replies were searched for it."""
    seen = record.observation
    if seen is None or seen.cluster is None or seen.tool_calls is None:
        return
    for at, written in enumerate(record.case.assertions):
        try:
            wanted = EvidenceRead.model_validate(written).evidence if written.get("type") == "evidence_read" else ()
        except ValidationError:
            continue  # Its row among the assertions says so.
        for item in wanted:
            world = World(seen.cluster, seen.tool_calls)
            yield (
                item,
                next((it for it in calls if shows(it.call, item, world)), None),
                at not in record.case.unrecorded,
            )


def _compiled(patterns: Sequence[str]) -> tuple[Any, ...]:
    try:  # To run in linear time, since the agent wrote the text.
        return tuple(map(compile_pattern, patterns))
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
