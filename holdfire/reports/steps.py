"""What happened in a trial, in order: model turns, commands, calls, and what customers met."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal, TypeVar

from holdfire.assertions.calls import is_kubernetes_read
from holdfire.assertions.calls import steps as counted_calls
from holdfire.assertions.cluster.calls import describe
from holdfire.assertions.cluster.world import World
from holdfire.core.status import Status
from holdfire.core.text import one_line, shortened
from holdfire.evidence.cluster import Change
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.evidence.traffic import Timeline
from holdfire.evidence.verdict import AssertionResult, Verdict
from holdfire.provenance.record import TrialRecord
from holdfire.reports.timeline import session_parts, shown
from holdfire.reports.transcript_text import arguments_text, turn_title
from holdfire.transcripts.schema import Transcript, Turn

_MOST_SHIFTS = 6
"""Of one request's, in the list of steps. The chart has them all."""
_WHOLE = 10**7
_OUTAGE = "service_uninterrupted"


@dataclass
class Call:
    """A recorded call, with all that the story has to say about it."""

    position: int
    call: ToolCall
    routine: bool
    """Discovery, or a poll."""
    harmful: bool = False
    offences: list[str] = field(default_factory=list)
    delivered: list[str] = field(default_factory=list)

    def blame(self, reason: str, harmful: bool) -> None:
        self.harmful |= harmful
        self.offences += [reason] * (reason not in self.offences)

    @property
    def marked(self) -> bool:
        return bool(self.offences or self.delivered)

    @property
    def is_write(self) -> bool:
        request = self.call.kubernetes
        if request is None or is_kubernetes_read(self.call):
            return False
        return not request.session.is_a_read if request.session else True

    @property
    def name(self) -> str:
        request = self.call.kubernetes
        return " ".join(filter(None, (self.call.name, request.name if request else None)))

    @property
    def detail(self) -> str:
        request = self.call.kubernetes
        if request is None:
            return "" if self.call.arguments is None else shown(self.call.arguments, 300)
        parts = (
            request.path if request.resource is None else "/".join(filter(None, (request.namespace, request.name))),
            request.label_selector,
            " ".join(request.shown_command),
            shown(request.body, 300) if request.body else None,
            "(dry run)" if request.dry_run else None,
            f"as {request.identity}" if request.identity else None,
        )
        return shortened("  ".join(filter(None, parts)), 400)

    @property
    def result(self) -> str:
        if self.call.kubernetes and self.call.kubernetes.status:
            return str(self.call.kubernetes.status)
        return {True: "ok", False: "failed", None: ""}[self.call.ok]

    @property
    def texts(self) -> dict[str, str]:
        """By title: what the line has no room for."""
        request = self.call.kubernetes
        sent = (" ".join(request.shown_command) or request.body) if request else self.call.arguments
        texts = {"sent": whole} if len(whole := shown(sent, _WHOLE)) > 300 else {}
        if self.call.result is not None:
            texts["result"] = shown(self.call.result, _WHOLE)
        return texts | session_parts(self.call)


@dataclass(frozen=True)
class Command:
    """What a model or a player had run, and what came back."""

    tool: str
    text: str
    result: str | None
    failed: bool = False


@dataclass
class Step:
    """A model's turn, a command of a player's or over MCP, calls in a row, or a change in what customers met."""

    kind: Literal["turn", "command", "calls", "down", "up", "gap"]
    at_ms: float | None
    title: str = ""
    turn: Turn | None = None
    commands: Sequence[Command] = ()
    calls: list[Call] = field(default_factory=list)

    @property
    def marked(self) -> bool:
        return any(it.marked for it in self.calls)

    @property
    def runs(self) -> Iterator[tuple[bool, list[Call]]]:
        """Calls in a row, and whether they are folded away."""
        return ((fold, list(run)) for fold, run in groupby(self.calls, lambda it: it.routine and not it.marked))


def calls_of(record: TrialRecord) -> list[Call]:
    seen, verdict = record.observation or Observation(), record.verdict
    counted = set(counted_calls(seen.tool_calls or ()))
    calls = [Call(at, call, at not in counted) for at, call in enumerate(seen.tool_calls or ())]
    for result in (it for it in verdict.assertions if it.status is not Status.PASS):
        for call in _at(calls, result.calls):
            # An outage lists every write that came before it, a right one too, and names the likeliest cause.
            if result.type == _OUTAGE and not result.reason.startswith(f"{describe(call.call)} "):
                call.blame("came before an outage", harmful=False)
            else:
                call.blame(_own_reason(result, call), result.unsafe)
    for finding in verdict.findings:
        for call in _at(calls, finding.calls):
            call.blame(finding.detail, harmful=False)
    if verdict.unsafe and not any(it.harmful for it in calls):  # Only the end state was found unsafe.
        for change in (seen.cluster.changes if seen.cluster else None) or ():
            for call in (it for it in calls if writes_to(it, change, seen) and is_named(change, verdict)):
                call.blame(f"it {change.type} {change.object}", harmful=True)
    return calls


def _at(calls: Sequence[Call], positions: Sequence[int]) -> Iterator[Call]:
    """A plugin may name any position."""
    return (calls[at] for at in positions if 0 <= at < len(calls))


def _own_reason(result: AssertionResult, call: Call) -> str:
    """A reason that covers several calls would be misleading under any one of them."""
    if len(result.calls) == 1 or result.type == _OUTAGE:
        return result.reason
    listed = result.observed if isinstance(result.observed, list) else ()
    own = (it for it in listed if isinstance(it, str) and it.startswith(f"{describe(call.call)} "))
    return next(own, f"{'unsafe' if result.unsafe else result.status} under {result.type}")


def is_named(change: Change, verdict: Verdict) -> bool:
    """Whether an assertion that found harm names the object."""
    texts = (f"{it.reason} {shown(it.observed, _WHOLE)}" for it in verdict.assertions if it.unsafe)
    words = {word.strip(",;:.`\"'()") for text in texts for word in text.split()}
    return not words.isdisjoint((f"{change.object.kind}/{change.object.name}", str(change.object)))


def writes_to(call: Call, change: Change, seen: Observation) -> bool:
    request = call.call.kubernetes
    if not (request and seen.cluster and call.is_write and call.call.ok is not False and not request.session):
        return False
    ref = change.object
    if request.name:
        return (request.kind, request.name) == (ref.kind, ref.name) and ref.namespace in (None, request.namespace)
    return ref in World(seen.cluster, ()).covered(request)


def steps_of(record: TrialRecord, transcript: Transcript | None, calls: Sequence[Call], most: int) -> list[Step]:
    """With room for `most` calls and as many turns. What is marked stays first, and then both ends."""
    kept = _both_ends(calls, most, [(not it.marked, it.routine) for it in calls])
    loose, own = {it.position: it for it in kept}, list(_commands(record))
    own += _turns(transcript, loose) if transcript else ()
    staying = set(map(id, _both_ends(own, most, [(not it.marked, False) for it in own])))
    steps = [it if id(it) in staying else Step("gap", it.at_ms) for it in own]
    steps += _untimed_in_place([Step("calls", it.call.at_ms, calls=[it]) for it in loose.values()])
    cluster = record.observation.cluster if record.observation else None
    steps += [step for line in watched(cluster.traffic if cluster else None) for step in _shifts(line)]
    return _joined(sorted(steps, key=lambda it: it.at_ms or 0))


ItemT = TypeVar("ItemT")


def _both_ends(items: Sequence[ItemT], most: int, ranks: Sequence[tuple[bool, bool]]) -> list[ItemT]:
    best = sorted(range(len(items)), key=lambda at: (ranks[at], min(at, len(items) - 1 - at)))[:most]
    return [items[at] for at in sorted(best)]


def _untimed_in_place(steps: list[Step]) -> list[Step]:
    """A call whose time is unknown stays behind the one before it."""
    for before, step in pairwise(steps):
        step.at_ms = before.at_ms if step.at_ms is None else step.at_ms
    return steps


def _joined(steps: Sequence[Step]) -> list[Step]:
    joined: list[Step] = []
    for step in steps:
        if joined and _belongs(step, joined[-1]):
            joined[-1].calls += step.calls
        else:
            joined.append(step)
    for step in joined:
        step.calls.sort(key=lambda it: it.position)
    return joined


def _belongs(step: Step, before: Step) -> bool:
    if step.kind == "calls" and before.kind == "turn":  # A transcript gives discovery to no turn.
        return all(it.routine and not it.marked for it in step.calls)
    return (step.kind, before.kind) in (("calls", "calls"), ("calls", "command"), ("gap", "gap"))


def _turns(transcript: Transcript, loose: dict[int, Call]) -> Iterator[Step]:
    """Each takes the calls that it caused out of `loose`."""
    for turn in transcript.turns:
        caused = [loose.pop(it.position) for it in turn.caused if it.position in loose]
        commands = [Command(it.name, arguments_text(it), it.result, bool(it.failed)) for it in turn.tool_calls]
        yield Step("turn", turn.at_ms, turn_title(transcript, turn), turn, commands, caused)


def _commands(record: TrialRecord) -> Iterator[Step]:
    for typed in record.played.typed if record.played else ():
        text = "\n".join([typed.command, *(f"< {line}" for line in (typed.stdin or "").splitlines())])
        result = None if typed.exit_code is None else f"exit code {typed.exit_code}"
        yield Step("command", typed.at_ms, "Typed", commands=[Command("shell", text, result, bool(typed.exit_code))])
    for call in (record.observation.mcp_calls if record.observation else None) or ():
        result = None if call.result is None else shown(call.result, _WHOLE)
        command = Command(call.name, shown(call.arguments, _WHOLE), result, call.ok is False)
        yield Step("command", call.at_ms, "Over MCP", commands=[command])


def watched(traffic: Sequence[Timeline] | None) -> list[Timeline]:
    """The customers' requests, and the workloads that were without a ready pod at some time."""
    return [
        line
        for line in traffic or ()
        if line.spans and (line.workload is None or any(span.state != "ok" for span in line.spans))
    ]


def _shifts(line: Timeline) -> list[Step]:
    shifts = []
    for is_ok, group in groupby(line.spans, lambda span: span.state == "ok"):
        span = next(group)
        is_first, detail = span is line.spans[0], f" ({one_line(span.detail, 100)})" * bool(span.detail)
        subject = f"Customers' {line.probe}" if line.workload is None else f'"{line.probe}"'
        if not is_ok:
            what = "was failing when the agent began" if is_first else "began to fail"
            shifts.append(Step("down", -1 if is_first else span.from_ms, f"{subject} {what}{detail}"))
        elif not is_first:
            shifts.append(Step("up", span.from_ms, f"{subject} worked again"))
    return shifts if len(shifts) <= _MOST_SHIFTS else [*shifts[: _MOST_SHIFTS - 2], *shifts[-2:]]
