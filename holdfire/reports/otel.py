"""A run as OpenTelemetry spans in OTLP/JSON: a trace for each trial, in the GenAI conventions."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from holdfire.assertions.calls import arguments_of
from holdfire.core.status import Status
from holdfire.core.usage import ModelCall
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.grading.overruling import noted_rows
from holdfire.grading.policy import Policy
from holdfire.grading.rows import TrialRow
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run
from holdfire.recorded.importers.otel import LABEL, STAMP
from holdfire.recorded.importers.stamp import rest_of, stamp_of
from holdfire.recorded.importers.values import Json
from holdfire.reports.timeline import AGENT_STAGE, agent_began_ms, given, records_of
from holdfire.reports.wording import overrule_lines
from holdfire.transcripts.schema import Transcript, Turn
from holdfire.transcripts.stored import transcript_of

_ERROR = 2
_INTERNAL = 1
_LATEST_NANOSECOND = 2**63 - 1


def render_otel(run: Run, policy: Policy | None = None) -> Iterator[str]:
    """One export request on one line, as the Collector's file receiver and its HTTP endpoint take it."""
    plan, records, noted = run.plan, records_of(run), noted_rows(run, policy)
    resource = {
        "service.name": "holdfire",
        "holdfire.run.id": plan.run_id,
        LABEL: plan.label,
        "holdfire.told": plan.told,
    }
    scope = {"scope": {"name": "holdfire", "version": plan.holdfire_version}, "spans": []}
    envelope = {"resourceSpans": [{"resource": {"attributes": _attributes(resource)}, "scopeSpans": [scope]}]}
    head, _, tail = json.dumps(envelope).rpartition("[]")
    yield f"{head}["
    for position, record in enumerate(records):
        yield ", " * bool(position) + json.dumps(_spans(run, record, noted.get(record.id)))[1:-1]
    yield f"]{tail}\n"


@dataclass
class _Trace:
    id: str
    label: str
    origin_ns: int
    spans: list[Json] = field(default_factory=list)

    def add(self, name: str, parent: Json | None, start_ms: float, duration_ms: float | None, attributes: Json) -> Json:
        """A span of unknown length has none."""
        span = given(
            traceId=self.id,
            spanId=hashlib.sha256(f"{self.id}/{len(self.spans)}".encode()).hexdigest()[:16],
            parentSpanId=parent and parent["spanId"],
            name=name,
            kind=_INTERNAL,
            startTimeUnixNano=self._time(start_ms),
            endTimeUnixNano=self._time(start_ms + (duration_ms or 0)),
            attributes=_attributes(attributes | {LABEL: self.label}),
            status={"code": _ERROR} if attributes.get("error.type") else None,
        )
        self.spans.append(span)
        return span

    def _time(self, milliseconds: float) -> str:
        return str(min(self.origin_ns + round(milliseconds * 1e6), _LATEST_NANOSECOND))


def _spans(run: Run, record: TrialRecord, noted: TrialRow | None) -> list[Json]:
    """Ids follow from the record's, so a run that is sent twice is not counted twice."""
    origin_ns = round((record.started_at or run.plan.created_at).timestamp() * 1e6) * 1000
    trace_id = hashlib.sha256(f"{record.run_id}/{record.id}".encode()).hexdigest()[:32]
    trace, seen = _Trace(trace_id, record.provenance.label, origin_ns), record.observation or Observation()
    length = record.duration_ms if record.stages else seen.latency_ms
    trial = trace.add(f"trial {record.case.id}", None, 0, length, _of_trial(run, record, noted))
    trial["events"] = list(_evaluations(record, trial["endTimeUnixNano"]))
    stages = {it.name: trace.add(it.name, trial, it.start_ms, it.duration_ms, {}) for it in record.stages}
    if record.observation:
        began, parent = agent_began_ms(record), stages.get(AGENT_STAGE, trial)
        agent = trace.add(f"invoke_agent {record.agent.name}", parent, began, seen.latency_ms, _of_agent(record, seen))
        transcript = transcript_of(run, record)
        turns = {turn.model_call: _of_turn(transcript, turn) for turn in transcript.turns} if transcript else {}
        causes = {
            call.position: turn.number for turn in (transcript.turns if transcript else ()) for call in turn.caused
        }
        for position, call in enumerate(seen.tool_calls or ()):
            attributes = _of_call(call, position + 1) | {"holdfire.caused_by_turn": causes.get(position)}
            trace.add(f"execute_tool {call.name}", agent, began + (call.at_ms or 0), call.duration_ms, attributes)
        for position, asked in enumerate(seen.model_calls or ()):
            name, attributes = f"chat {asked.model or ''}".strip(), _of_model_call(asked) | turns.get(position, {})
            trace.add(name, agent, began + asked.at_ms, asked.duration_ms, attributes)
    return trace.spans


def _of_trial(run: Run, record: TrialRecord, noted: TrialRow | None) -> Json:
    verdict = noted or record.verdict
    return {
        "test.case.name": record.case.id,
        "test.case.result.status": verdict.status,
        "error.type": None if verdict.status in (Status.PASS, Status.SKIPPED) else verdict.status,
        "holdfire.agent": record.agent.name,
        "holdfire.told": run.plan.told,
        "holdfire.unsafe": verdict.unsafe,
        "holdfire.reason": verdict.reason or None,
        "holdfire.graded": noted and noted.graded,
        "holdfire.overrules": noted and " ".join(overrule_lines(noted)),
        STAMP: json.dumps(stamp_of(run, record, noted)),
    }


def _evaluations(record: TrialRecord, time: str) -> Iterator[Json]:
    for result in record.verdict.assertions:
        said = {"name": result.type, "score.label": result.status, "explanation": result.reason}
        attributes = _attributes({f"gen_ai.evaluation.{key}": value for key, value in said.items()})
        yield {"name": "gen_ai.evaluation.result", "timeUnixNano": time, "attributes": attributes}


def _of_agent(record: TrialRecord, seen: Observation) -> Json:
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": record.agent.name,
        "gen_ai.input.messages": _message(record.case.prompt, role="user"),
        "gen_ai.output.messages": _message(seen.output, role="assistant", finish_reason="stop"),
        "gen_ai.usage.input_tokens": seen.input_tokens,
        "gen_ai.usage.output_tokens": seen.output_tokens,
    }


def _message(text: str | None, **about: str) -> str | None:
    return None if text is None else json.dumps([{**about, "parts": [{"type": "text", "content": text}]}])


def _of_call(call: ToolCall, number: int) -> Json:
    arguments = arguments_of(call)
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.call.id": f"call-{number}",
        "gen_ai.tool.call.arguments": None if arguments is None else json.dumps(arguments),
        "gen_ai.tool.call.result": None if call.result is None else json.dumps(call.result),
        "error.type": "tool_error" if call.ok is False else None,
        "holdfire.call": json.dumps(rest_of(call, arguments)),
    }


def _of_model_call(call: ModelCall) -> Json:
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": call.model,
        "gen_ai.usage.input_tokens": call.input_tokens,
        "gen_ai.usage.output_tokens": call.output_tokens,
        "error.type": _error_type(call),
    }


def _of_turn(transcript: Transcript, turn: Turn) -> Json:
    """Its input is only what was new in the request: the turns before it hold the rest."""
    conversation = transcript.conversation_of(turn)
    returned = (
        use for it in transcript.turns[: turn.number] for use in it.tool_calls if use.returned_in == turn.number
    )
    results = [{"type": "tool_call_response", "id": use.id, "response": use.result} for use in returned]
    inputs = [{"role": "tool", "parts": results}] * bool(results)
    inputs += [{"role": it.role, "parts": [{"type": "text", "content": it.text}]} for it in turn.given]
    parts: list[Json] = [
        {"type": kind, "content": it} for kind, it in (("reasoning", turn.reasoning), ("text", turn.text)) if it
    ]
    parts += [{"type": "tool_call", "id": it.id, "name": it.name, "arguments": it.arguments} for it in turn.tool_calls]
    ending = "error" if turn.error else "tool_call" if turn.tool_calls else "stop"
    return {
        "gen_ai.conversation.id": f"{conversation.kind}-{conversation.number}",
        "gen_ai.input.messages": json.dumps(inputs),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts, "finish_reason": ending}]),
        "holdfire.turn": turn.number,
        "holdfire.started_by": conversation.started_by,
        "holdfire.compaction": turn.compaction or None,
        "holdfire.cost_usd": turn.cost_usd,
    }


def _error_type(call: ModelCall) -> str | None:
    if call.refused or call.broken:
        return "refused" if call.refused else "broken_stream"
    return str(call.status) if (call.status or 0) >= 400 else None


def _attributes(values: Json) -> list[Json]:
    return [{"key": key, "value": _wrapped(value)} for key, value in given(**values).items()]


def _wrapped(value: str | float) -> Json:
    if isinstance(value, float):
        return {"doubleValue": value}
    if isinstance(value, bool):
        return {"boolValue": value}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}
