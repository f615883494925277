"""Opening a file of evidence: another tool's log, told by its content, or else our own observations."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from holdfire.core.documents import Document, parse_documents
from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.decoding import decode
from holdfire.core.text import one_line
from holdfire.grading.totals import refuse_pooling
from holdfire.recorded.importers import formats
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.observations import ObservationReader
from holdfire.recorded.recording import Recording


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
        refuse_pooling(recording.labels, recording.model_modes)
    except InvalidInputError as error:
        raise InvalidInputError(error.cause, error.remedy, file=path) from error


def _number_repeats(recording: Recording) -> None:
    """A log's own numbers are kept while they rise, so no attempt takes another's place."""
    following: dict[tuple[str, str], int] = {}
    for entry in recording.entries:
        entry.repeat = max(entry.repeat or 0, following.get((entry.case, entry.agent), 0))
        following[entry.case, entry.agent] = entry.repeat + 1
