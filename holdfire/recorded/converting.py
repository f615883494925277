"""From any evidence that can be graded to a file of our own observations."""

from pathlib import Path
from typing import Any

from holdfire.core.errors import InvalidInputError
from holdfire.evidence.observation import Observation
from holdfire.provenance.labels import Label
from holdfire.recorded.fields import READERS
from holdfire.recorded.importers.formats import KNOWN
from holdfire.recorded.loading import load_recording
from holdfire.recorded.observations import NO_ID, NOT_A_MAPPING
from holdfire.recorded.recording import Entry, Recording

_ALWAYS = ("output", "tool_calls", "latency_ms", "input_tokens", "output_tokens", "cost_usd")


def import_file(path: Path, case: str | None = None) -> Recording:
    unknown = InvalidInputError("The file is in no format that can be imported.", f"Give {KNOWN}.", file=path)
    try:
        recording = load_recording(path, case)
    except InvalidInputError as error:
        if error.cause in (NO_ID, NOT_A_MAPPING):
            raise unknown from error
        raise
    own = recording.source_format in ("holdfire", "evalsutra")
    if own and not any(entry.observation and entry.observation.model_fields_set for entry in recording.entries):
        raise unknown  # Much JSON has an `id`.
    return recording


def as_observations(recording: Recording) -> dict[str, Any]:
    """Each observation has the label and the model's mode too, so that one which is copied out keeps them."""
    mode = {} if recording.model_mode == "none" else {"model_mode": recording.model_mode}
    label = next(iter(recording.labels), Label.RECORDED)
    return {
        "schema_version": 1,
        "provenance": label,
        "interrupted": recording.interrupted,
        "metadata": {"format": recording.source_format, "sha256": recording.sha256, "notes": recording.notes},
        "observations": [_line(entry, label) | mode for entry in recording.entries],
    }


def _line(entry: Entry, label: Label) -> dict[str, Any]:
    seen = (entry.observation or Observation()).model_dump(
        mode="json", include={*READERS, "source"}, exclude_defaults=True
    )
    if seen.get("tool_calls"):
        seen["tool_calls"] = [dict.fromkeys(("name", "arguments", "ok")) | call for call in seen["tool_calls"]]
    line = {"id": entry.case, "agent": entry.agent, "repeat": entry.repeat, "provenance": label}
    ending = {"failure": entry.failure.model_dump(mode="json")} if entry.failure else {}
    return line | dict.fromkeys(_ALWAYS) | seen | ending
