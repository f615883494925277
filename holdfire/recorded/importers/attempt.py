"""One attempt as an importer finds it, and its calls, each counted once."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from holdfire.evidence.failure import Failure
from holdfire.evidence.observation import Observation, Source, ToolCall
from holdfire.recorded import fields
from holdfire.recorded.importers.values import Json, embedded, first, name
from holdfire.recorded.recording import DEFAULT_AGENT, Entry, broken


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

    def __post_init__(self) -> None:
        self.arguments, self.id = embedded(self.arguments), name(self.id)

    def checked(self) -> ToolCall | None:
        given = {"name": self.name, "arguments": self.arguments, "ok": self.ok, "duration_ms": self.duration_ms}
        return fields.tool_call(given | self.own)


_SAMENESS: tuple[Callable[[Call], Hashable], ...] = (
    lambda call: call.id and (call.id, str(call.name)),
    lambda call: (str(call.name), json.dumps(call.arguments, sort_keys=True)),
    lambda call: (str(call.name),),
)


def merged(asked: list[Call], others: list[Call]) -> list[Call]:
    """Two records of the same calls, as one. They are paired off singly, because some models use an id again."""
    unpaired, extra = list(asked), list(others)
    for level, key in enumerate(_SAMENESS):
        waiting: defaultdict[Hashable, deque[Call]] = defaultdict(deque)
        for call in unpaired:
            waiting[key(call), call.id is None].append(call)
        paired = set()
        for other in extra:
            # Two calls that both have ids are the same only if the ids are.
            if level == 0:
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
    call.arguments, call.id = first(call.arguments, other.arguments), call.id or other.id
    call.ok, call.duration_ms = first(call.ok, other.ok), first(call.duration_ms, other.duration_ms)
    return call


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
    hole: str | None = None
    """Why there may have been more calls than these."""

    def entry(self) -> Entry:
        checked = [call.checked() for call in self.calls or ()]
        calls = tuple(call for call in checked if call is not None)
        hole = self.hole or ("a call has no usable name" if len(calls) < len(checked) else None)
        seen: Json = {key: fields.READERS[key](value) for key, value in self.evidence.items() if value is not None}
        seen["tool_calls"] = calls if calls or (self.calls is not None and not hole) else None
        # The calls that are known can prove a failure, but must not prove that no other was made.
        failure = self.failure or (broken(f"the log is incomplete: {hole}") if hole and calls else None)
        observation = Observation(source=self.source, **seen)
        return Entry(self.case, self.agent or DEFAULT_AGENT, self.repeat, observation, failure)
