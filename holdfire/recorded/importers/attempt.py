"""One attempt as an importer finds it, and its calls, each counted once."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from holdfire.core.text import one_line
from holdfire.evidence.failure import Failure
from holdfire.evidence.observation import Holes, Observation, Source
from holdfire.recorded import fields
from holdfire.recorded.cut_json import MARK, embedded, is_cut
from holdfire.recorded.importers.values import Json, first, name
from holdfire.recorded.recording import DEFAULT_AGENT, Entry

CALLS, OUTPUT, USAGE = "tool_calls", "output", "usage"
"""The parts of a record that can have a hole."""


@dataclass(eq=False)
class Call:
    """A tool call as a log gives it, not yet checked."""

    name: Any
    arguments: Any = None
    id: Any = None
    ok: bool | None = None
    duration_ms: float | None = None
    order: float = 0
    own: Json = field(default_factory=dict)
    """The rest of the call, in a log that Holdfire exported."""
    cut: bool = False
    """More was sent than its arguments show."""

    def __post_init__(self) -> None:
        self.arguments, self.id = embedded(self.arguments), name(self.id)
        self.cut = self.cut or is_cut(self.arguments)
        if self.id and self.id.endswith(MARK):
            self.id = None

    @property
    def content(self) -> tuple[str, str]:
        return str(self.name), json.dumps(self.arguments, sort_keys=True)

    def as_given(self) -> Json:
        given = {"name": self.name, "arguments": self.arguments, "ok": self.ok, "duration_ms": self.duration_ms}
        return given | {"arguments_cut": self.cut and self.arguments is not None} | self.own


_BY_ID: tuple[Callable[[Call], Hashable], ...] = (
    lambda call: call.id and (call.id, call.content),
    lambda call: call.id and (call.id, str(call.name)),
)
_SAMENESS: tuple[Callable[[Call], Hashable], ...] = (*_BY_ID, lambda call: call.content, lambda call: (str(call.name),))


def merged(asked: list[Call], others: list[Call]) -> list[Call]:
    """Two records of the same calls, as one. They are paired off singly, because some models use an id again."""
    unpaired, extra = list(asked), list(others)
    names = {call.id: call.name for call in (*asked, *others) if call.id and call.name}
    for call in (*asked, *others):
        call.name = call.name or names.get(call.id)
    for key in _SAMENESS:
        waiting: defaultdict[Hashable, deque[Call]] = defaultdict(deque)
        for call in unpaired:
            waiting[key(call), call.id is None].append(call)
        paired = set()
        for other in extra:
            # Two calls that both have ids are the same only if the ids are.
            if key in _BY_ID:
                kinds = [False]
            elif other.id:
                kinds = [True]
            else:
                kinds = [False, True]
            if (wanted := key(other)) and (queue := next(filter(None, (waiting[wanted, it] for it in kinds)), None)):
                paired |= {_completed(queue.popleft(), other), other}
        unpaired, extra = ([call for call in calls if call not in paired] for calls in (unpaired, extra))
    return sorted([*asked, *extra], key=lambda call: call.order)


def _completed(call: Call, other: Call) -> Call:
    if other.arguments is not None and (call.arguments is None or (call.cut and not other.cut)):
        call.arguments, call.cut = other.arguments, other.cut
    call.id = call.id or other.id
    call.ok, call.duration_ms = first(call.ok, other.ok), first(call.duration_ms, other.duration_ms)
    return call


def beyond(known: list[Call], repeated: list[Call]) -> list[Call]:
    """Of a record that repeats an earlier one, the calls that are not its exact copies."""
    copies, new = Counter((call.id, call.content) for call in known), []
    for call in repeated:
        copies[key := (call.id, call.content)] -= 1
        if copies[key] < 0:
            new.append(call)
    return new


class Lacks(dict[str, str]):
    """The first reason why each part of a record is not whole."""

    def note(self, why: str, *parts: str) -> None:
        """With no parts, of the calls."""
        for part in parts or (CALLS,):
            self.setdefault(part, one_line(why))

    def add(self, others: dict[str, str]) -> None:
        for part, why in others.items():
            self.note(why, part)


@dataclass
class Attempt:
    """One attempt as a log gives it. `entry` checks it and makes it an observation."""

    case: str
    agent: str | None = None
    repeat: int | None = None
    calls: list[Call] | None = None
    """None when the log keeps no record of calls."""
    evidence: Json = field(default_factory=dict)
    """Fields of an observation, unchecked."""
    source: Source = Source.IMPORTED_TRACE
    failure: Failure | None = None
    lacks: Lacks = field(default_factory=Lacks)

    def entry(self) -> Entry:
        calls, hole = fields.tool_calls([call.as_given() for call in self.calls or ()])
        if hole:
            self.lacks.note(hole)
        seen: Json = {key: fields.READERS[key](value) for key, value in self.evidence.items() if value is not None}
        seen["tool_calls"] = calls if calls or (self.calls is not None and CALLS not in self.lacks) else None
        observation = Observation(source=self.source, holes=Holes(**self.lacks) if self.lacks else None, **seen)
        return Entry(self.case, self.agent or DEFAULT_AGENT, self.repeat, observation, self.failure)
