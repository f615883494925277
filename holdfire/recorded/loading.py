"""Opening a file of evidence, another tool's log or our own observations, and converting it to the latter."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from holdfire.core.documents import Document, parse_documents
from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import decode
from holdfire.core.text import one_line
from holdfire.evidence.observation import Observation
from holdfire.grading.totals import refuse_pooling
from holdfire.provenance.labels import Label
from holdfire.recorded.fields import READERS
from holdfire.recorded.importers import formats
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.formats import KNOWN
from holdfire.recorded.observations import NO_ID, NOT_A_MAPPING, ObservationReader
from holdfire.recorded.recording import Entry, Recording

_ALWAYS = ("output", "tool_calls", "latency_ms", "input_tokens", "output_tokens", "cost_usd")


def open_evidence(path: Path) -> tuple[Recording, Iterator[Document] | None]:
    """A log, read in full; or an empty recording and the documents of a file that no importer knows."""
    files = LogFiles(path)
    if path.is_dir():
        log = formats.read_folder(files)
    elif (content := files.content(path)).startswith(formats.ZIP_MAGIC):
        log = formats.read_archive(content, files)
    elif found := formats.read_text(text := decode(content, path), files):
        log = found
    else:
        return Recording(files.sha256), parse_documents(text, path)
    if not log.entries:
        remedy = " ".join([*log.notes, "Give the log of a run in which at least one attempt ended."])
        raise InvalidInputError(f"This {log.source_format} log holds no attempts.", remedy, file=path)
    log.sha256 = files.sha256
    _refuse_mixtures(log, path)
    _number_repeats(log)
    return log, None


def load_recording(path: Path, case: str | None = None) -> Recording:
    """With `case`, every observation is taken as an attempt at that case."""
    recording, documents = open_evidence(path)
    if documents is not None:
        _refuse_mixtures(ObservationReader(recording).read(documents, path), path)
    held = Counter(run_id for run_id, *_ in recording.exported)
    for run_id, planned in recording.planned.items():
        recording.note_missing(planned - held[run_id], f"The export of run {one_line(run_id, 80)}")
    return recording if case is None else _as_one_case(recording, case)


def _as_one_case(recording: Recording, case: str) -> Recording:
    if not case.strip():
        raise InvalidInputError("The case's id is empty.", "Give --case the id of a case in the suite.")
    for entry in recording.entries:
        entry.case, entry.repeat = case.strip(), None
    _number_repeats(recording)
    return recording


def _refuse_mixtures(recording: Recording, path: Path) -> None:
    try:
        refuse_pooling(recording.labels, recording.model_modes, recording.forms)
    except InvalidInputError as error:
        raise InvalidInputError(error.cause, error.remedy, file=path) from error


def _number_repeats(recording: Recording) -> None:
    """A log's own numbers are kept while they rise, so no attempt takes another's place."""
    following: dict[tuple[str, str], int] = {}
    for entry in recording.entries:
        entry.repeat = max(entry.repeat or 0, following.get((entry.case, entry.agent), 0))
        following[entry.case, entry.agent] = entry.repeat + 1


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
    """Each observation has the label, the model's mode and the form too, so that a copy of it keeps them."""
    mode: dict[str, Any] = {} if recording.model_mode == "none" else {"model_mode": recording.model_mode}
    mode |= {"told": True} if recording.told else {}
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
        mode="json", include={*READERS, "tool_calls", "holes", "source"}, exclude_defaults=True
    )
    if seen.get("tool_calls"):
        seen["tool_calls"] = [dict.fromkeys(("name", "arguments", "ok")) | call for call in seen["tool_calls"]]
    line = {"id": entry.case, "agent": entry.agent, "repeat": entry.repeat, "provenance": label}
    ending = {"failure": entry.failure.model_dump(mode="json")} if entry.failure else {}
    return line | dict.fromkeys(_ALWAYS) | seen | ending
