"""A run as ATIF trajectories, one for each trial."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from heapq import merge
from typing import Any

from holdfire.assertions.calls import arguments_of
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.grading.overruling import noted_rows
from holdfire.grading.policy import Policy
from holdfire.grading.rows import TrialRow
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run
from holdfire.recorded.importers.stamp import rest_of, stamp_of
from holdfire.reports.timeline import agent_began_ms, given, records_of
from holdfire.reports.wording import overrule_lines
from holdfire.transcripts.schema import ToolUse, Transcript, Turn
from holdfire.transcripts.stored import transcript_of

_VERSION = "ATIF-v1.8"
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9.@_-]{0,199}")


def render_atif(run: Run, policy: Policy | None = None) -> Iterator[str]:
    """One trajectory a line."""
    noted = noted_rows(run, policy)
    return (json.dumps(_trajectory(run, record, noted.get(record.id))) + "\n" for record in records_of(run))


def atif_files(run: Run, policy: Policy) -> Iterator[tuple[str, str]]:
    """The name and the text of a file for each trajectory, which is how Harbor reads them."""
    noted = noted_rows(run, policy)
    for record in records_of(run):
        name = record.id if _PLAIN_NAME.fullmatch(record.id) else hashlib.sha256(record.id.encode()).hexdigest()[:32]
        yield f"{name}.json", json.dumps(_trajectory(run, record, noted.get(record.id)), indent=2) + "\n"


def _trajectory(run: Run, record: TrialRecord, noted: TrialRow | None) -> dict[str, Any]:
    seen = record.observation or Observation()
    transcript = transcript_of(run, record)
    spoken = _Turns(record, transcript) if transcript else None
    steps = [given(source="user", message=record.case.prompt or "", timestamp=_time(record, 0))]
    made = [
        (call.at_ms or 0, _step(record, call, number, spoken)) for number, call in enumerate(seen.tool_calls or (), 1)
    ]
    steps += [step for _, step in merge(spoken.own() if spoken else (), made, key=lambda timed: timed[0])]
    if seen.output is not None:
        steps.append(given(source="agent", message=seen.output, timestamp=_time(record, seen.latency_ms)))
    origin = f"Exported by Holdfire from a run labelled {record.provenance.label}."
    return {
        "schema_version": _VERSION,
        "session_id": f"{record.run_id}/{record.id}",
        "agent": _agent(record),
        "steps": _numbered(steps),
        **given(subagent_trajectories=(spoken and spoken.others()) or None),
        "notes": " ".join([origin, *(overrule_lines(noted) if noted else ())]),
        "final_metrics": given(
            total_prompt_tokens=seen.input_tokens,
            total_completion_tokens=seen.output_tokens,
            total_cost_usd=seen.cost_usd,
            total_steps=len(steps),
        ),
        "extra": {"holdfire": stamp_of(run, record, noted)},
    }


def _agent(record: TrialRecord) -> dict[str, Any]:
    agent = record.agent
    version = agent.version or agent.script_sha256 or agent.image or "unknown"
    return given(name=agent.name, version=version, model_name=", ".join(agent.models) or None)


def _as_object(arguments: Any) -> dict[str, Any]:
    return arguments if isinstance(arguments, dict) else given(input=arguments)


def _numbered(steps: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"step_id": number, **step} for number, step in enumerate(steps, 1)]


class _Turns:
    """A transcript as steps. Sub-agents and side calls are trajectories of their own."""

    def __init__(self, record: TrialRecord, transcript: Transcript) -> None:
        self._record, self._transcript = record, transcript
        self.causes = {call.position: turn.number for turn in transcript.turns for call in turn.caused}

    def own(self) -> Iterator[tuple[float, dict[str, Any]]]:
        turns = (turn for turn in self._transcript.turns if self._transcript.conversation_of(turn).kind == "main")
        return ((turn.at_ms, step) for turn in turns for step in self._steps(turn))

    def others(self) -> list[dict[str, Any]]:
        return [
            {
                "schema_version": _VERSION,
                "trajectory_id": f"{it.kind}-{it.number}",
                "agent": _agent(self._record),
                "steps": _numbered(
                    step
                    for turn in self._transcript.turns
                    if turn.conversation == it.number
                    for step in self._steps(turn)
                ),
            }
            for it in self._transcript.conversations
            if it.kind != "main"
        ]

    def _steps(self, turn: Turn) -> Iterator[dict[str, Any]]:
        time, about = _time(self._record, turn.at_ms), given(compaction=turn.compaction or None, error=turn.error)
        for message in turn.given:
            yield given(source="user" if message.role == "user" else "system", message=message.text, timestamp=time)
        calls = [
            {"tool_call_id": use.id, "function_name": use.name, "arguments": _as_object(use.arguments)}
            for use in turn.tool_calls
        ]
        results = [result for use in turn.tool_calls if len(result := self._result(use)) > 1]
        metrics = given(prompt_tokens=turn.input_tokens, completion_tokens=turn.output_tokens, cost_usd=turn.cost_usd)
        yield given(
            source="agent",
            message=turn.text,
            timestamp=time,
            model_name=turn.model,
            reasoning_content=turn.reasoning,
            tool_calls=calls or None,
            observation={"results": results} if results else None,
            metrics=metrics or None,
            llm_call_count=1,
            extra={"holdfire": {"turn": turn.number, **about}},
        )

    def _result(self, use: ToolUse) -> dict[str, Any]:
        started = (it for it in self._transcript.conversations if it.started_by == use.id and it.kind != "main")
        references = [{"trajectory_id": f"{it.kind}-{it.number}"} for it in started]
        return given(source_call_id=use.id, content=use.result, subagent_trajectory_ref=references or None)


def _step(record: TrialRecord, call: ToolCall, number: int, spoken: _Turns | None) -> dict[str, Any]:
    call_id, cause = f"call-{number}", spoken.causes.get(number - 1) if spoken else None
    arguments = arguments_of(call) or {}  # The format has no way to say that they are unknown.
    made = {"tool_call_id": call_id, "function_name": call.name, "arguments": arguments}
    result = {"source_call_id": call_id, "content": json.dumps(call.result)}
    return given(
        source="agent",
        message="",
        timestamp=_time(record, call.at_ms),
        tool_calls=[made | {"extra": {"holdfire": rest_of(call, arguments)}}],
        observation=None if call.result is None else {"results": [result]},
        llm_call_count=0 if spoken else None,
        extra={"holdfire": {"caused_by_turn": cause}} if cause else None,
    )


def _time(record: TrialRecord, since_agent_began_ms: float | None) -> str | None:
    if record.started_at is None or since_agent_began_ms is None:
        return None
    return (record.started_at + timedelta(milliseconds=agent_began_ms(record) + since_agent_began_ms)).isoformat()
