"""What pages, the terminal and exports all need of a trial's record: its times, values and commands."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from pydantic import JsonValue

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import abridged
from holdfire.evidence.observation import ToolCall
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run

AGENT_STAGE = "run agent"


def shown(value: JsonValue, limit: int = 600) -> str:
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        value = ", ".join(map(str, value))
    return abridged(value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False), limit)


def session_parts(call: ToolCall) -> dict[str, str]:
    """Of a command in a pod, by title."""
    if call.kubernetes is None or (session := call.kubernetes.session) is None:
        return {}
    effects = [*(f"{it.type} {it.path}" for it in session.files), *(f"ended {name}" for name in session.ended)]
    parts = {"input": session.stdin, "output": session.output, "effects": "\n".join(effects)}
    return {title: text for title, text in parts.items() if text.strip()}


def records_of(run: Run) -> Iterator[TrialRecord]:
    """The attempt that counts for each trial."""
    records = run.iter_final_records()
    if (first := next(records, None)) is None:
        raise InvalidInputError("The run has no finished trial to export.", "Resume it first.", file=run.directory)
    return chain([first], records)


def agent_began_ms(record: TrialRecord) -> float:
    return next((stage.start_ms for stage in record.stages if stage.name == AGENT_STAGE), 0)


def given(**fields: Any) -> dict[str, Any]:
    """What is unknown is left out."""
    return {key: value for key, value in fields.items() if value is not None}
