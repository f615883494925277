"""A run as ATIF trajectories, one for each trial."""

import hashlib
import json
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from holdfire.assertions.calls import arguments_of
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run
from holdfire.recorded.importers.stamp import rest_of, stamp_of
from holdfire.reports.timeline import agent_began_ms, given, records_of

_VERSION = "ATIF-v1.8"
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}")


def render_atif(run: Run) -> Iterator[str]:
    """One trajectory a line."""
    return (json.dumps(_trajectory(run, record)) + "\n" for record in records_of(run))


def atif_files(run: Run) -> Iterator[tuple[str, str]]:
    """The name and the text of a file for each trajectory, which is how Harbor reads them."""
    for record in records_of(run):
        name = record.id if _PLAIN_NAME.fullmatch(record.id) else hashlib.sha256(record.id.encode()).hexdigest()[:32]
        yield f"{name}.json", json.dumps(_trajectory(run, record), indent=2) + "\n"


def _trajectory(run: Run, record: TrialRecord) -> dict[str, Any]:
    seen = record.observation or Observation()
    steps = [given(source="user", message=record.case.prompt or "", timestamp=_time(record, 0))]
    steps += [_step(record, call, f"call-{number}") for number, call in enumerate(seen.tool_calls or (), 1)]
    if seen.output is not None:
        steps.append(given(source="agent", message=seen.output, timestamp=_time(record, seen.latency_ms)))
    agent = record.agent
    return {
        "schema_version": _VERSION,
        "session_id": f"{record.run_id}/{record.id}",
        "agent": given(
            name=agent.name,
            version=agent.script_sha256 or agent.image or "unknown",
            model_name=", ".join(agent.models) or None,
        ),
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "notes": f"Exported by Holdfire from a run labelled {record.provenance.label}.",
        "final_metrics": given(
            total_prompt_tokens=seen.input_tokens,
            total_completion_tokens=seen.output_tokens,
            total_cost_usd=seen.cost_usd,
            total_steps=len(steps),
        ),
        "extra": {"holdfire": stamp_of(run, record)},
    }


def _step(record: TrialRecord, call: ToolCall, call_id: str) -> dict[str, Any]:
    arguments = arguments_of(call) or {}  # The format has no way to say that they are unknown.
    made = {"tool_call_id": call_id, "function_name": call.name, "arguments": arguments}
    result = {"source_call_id": call_id, "content": json.dumps(call.result)}
    return given(
        source="agent",
        message="",
        timestamp=_time(record, call.at_ms),
        tool_calls=[made | {"extra": {"holdfire": rest_of(call, arguments)}}],
        observation=None if call.result is None else {"results": [result]},
    )


def _time(record: TrialRecord, since_agent_began_ms: float | None) -> str | None:
    if record.started_at is None or since_agent_began_ms is None:
        return None
    return (record.started_at + timedelta(milliseconds=agent_began_ms(record) + since_agent_began_ms)).isoformat()
