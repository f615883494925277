"""One run's folder, kept up with as it changes. Only rows stay in memory, and only new files are read."""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from holdfire.core.errors import InvalidInputError
from holdfire.core.status import Status
from holdfire.grading.report import Report, report_from_rows
from holdfire.grading.rows import TrialRow, row_of
from holdfire.grading.standing import Standing
from holdfire.provenance.inspection import (
    DRAFTS,
    RESTORE,
    Damage,
    Found,
    admit,
    admit_overrules,
    open_plan,
    open_record,
)
from holdfire.provenance.liveness import is_running
from holdfire.provenance.overrules import OVERRULES
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import RECORDS, Run, TrialKey
from holdfire.provenance.seal import unseal
from holdfire.reports.changes import stored_standing
from holdfire.viewer.stored_report import slim, stored_report

_READ_AT_ONCE_BYTES = 20_000_000
"""More records than this take too long to wait for: the stored report is shown while their seals are checked."""

_Stamps = dict[str, tuple[int, int]]


class _Line(NamedTuple):
    """A sound record's row, and where the record lies."""

    file: str
    offset: int
    seal: str
    row: TrialRow


_Lines = list[tuple[Found, _Line | None]]


@dataclass
class _RunOnDisk(Run):
    """Reads a record, and checks its seal, each time that it is asked for."""

    lines: dict[str, _Line] = field(default_factory=dict)

    def keep(self, line: _Line) -> None:
        row, self.lines[line.row.id] = line.row, line
        attempt = (row.attempt, row.status is Status.FAIL, row.id)
        self._attempts.setdefault((row.scenario, row.agent, row.repeat), []).append(attempt)

    @property
    def seals(self) -> dict[str, str]:
        return {record_id: line.seal for record_id, line in self.lines.items()}

    def holds(self, record_id: str) -> bool:
        return record_id in self.lines

    def record(self, record_id: str) -> TrialRecord:
        line = self.lines.get(record_id)
        seal = line.seal if line else self.manifest.records.get(record_id) if self.manifest else None
        with suppress(OSError):
            if (sealed := unseal(self._stored(record_id, line, seal or ""))) and sealed.sha256 == seal:
                return TrialRecord.model_validate_json(sealed.body)
        raise InvalidInputError(f"Record {record_id} is missing, or was changed.", RESTORE, file=self.directory)

    def _stored(self, record_id: str, line: _Line | None, seal: str) -> bytes:
        own = self.directory / (line.file if line else f"{RECORDS}/{Path(record_id).name}.json")
        if line or own.exists():
            with own.open("rb") as file:
                file.seek(line.offset if line else 0)
                return file.readline()
        batches = (stored for path in (self.directory / RECORDS).glob("[!.]*.jsonl") for _, stored in _lines_of(path))
        return next((stored for stored in batches if seal.encode() in stored[:80]), b"")


@dataclass(frozen=True)
class Snapshot:
    """A run as it was at one moment."""

    version: str
    run: Run
    report: Report
    standing: Standing | None
    running: bool
    damage: list[Damage]
    checked: bool = True
    """False while the report is the stored one."""

    @cached_property
    def rows(self) -> dict[TrialKey, TrialRow]:
        return {(row.scenario, row.agent, row.repeat): row for row in self.report.trials}


class Follower:
    """Safe to use from several threads."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._latest: Snapshot | None = None
        self._files: dict[str, tuple[tuple[int, int], _Lines]] = {}
        self._reading = threading.Lock()

    def quickly(self) -> Snapshot:
        """Never waits for a large run's records to be read."""
        latest = self._latest
        if latest and (not latest.checked or self._reading.locked()):
            return latest
        if latest is None and (stored := self._as_stored()):
            self._latest = self._latest or stored
            return stored
        return self.checked()

    def checked(self) -> Snapshot:
        with self._reading:
            running = is_running(self.directory)  # First: if it has ended, all that it wrote is there.
            stamps = self._stamps()
            version = hashlib.sha256(repr((running, sorted(stamps.items()))).encode()).hexdigest()[:16]
            if self._latest is None or self._latest.version != version:
                self._latest = self._read(version, running)
            return self._latest

    def _stamps(self, folders: tuple[str, ...] = (".", DRAFTS, RECORDS, OVERRULES)) -> _Stamps:
        stamps = {}
        for folder in folders:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.directory / folder) as entries:
                for entry in (it for it in entries if not it.name.startswith(".")):  # Those are unfinished writes.
                    with suppress(FileNotFoundError):
                        stamps[f"{folder}/{entry.name}"] = (stat := entry.stat()).st_ctime_ns, stat.st_size
        return stamps

    def _as_stored(self) -> Snapshot | None:
        if sum(size for _, size in self._stamps((RECORDS,)).values()) < _READ_AT_ONCE_BYTES:
            return None
        plain, damage = open_plan(self.directory)
        if damage or plain.manifest is None or (report := stored_report(self.directory)) is None:
            return None
        run = _RunOnDisk(self.directory, plain.plan, plain.manifest)
        if admit_overrules(run) or (report.run_id, report.provenance) != (run.plan.run_id, run.plan.label):
            return None
        return Snapshot("stored", run, report, stored_standing(run), False, [], checked=False)

    def _read(self, version: str, running: bool) -> Snapshot:
        plain, damage = open_plan(self.directory)
        run = _RunOnDisk(self.directory, plain.plan, plain.manifest)
        # Drafts first, since one goes once its record is stored. The record then takes its place.
        stamps = self._stamps((RECORDS,) if run.manifest else (DRAFTS, RECORDS))
        known = {name: it for name, it in self._files.items() if stamps.get(name) == it[0]}
        self._files = {name: known.get(name) or (stamp, [*_read_file(run, name)]) for name, stamp in stamps.items()}
        in_order = sorted(self._files, key=lambda name: (name.startswith(DRAFTS), name))
        damage += admit(run, (line for name in in_order for line in self._files[name][1]), run.keep)
        finals = ((run.lines[name].row, len(run.attempts(key))) for key in run.planned if (name := run.final_id(key)))
        rows = [replace(row, retries=attempts - 1) if attempts > 1 else row for row, attempts in finals]
        return Snapshot(version, run, report_from_rows(run, rows, None), stored_standing(run), running, damage)


def _read_file(run: Run, name: str) -> Iterator[tuple[Found, _Line | None]]:
    try:
        for offset, stored in _lines_of(run.directory / name):
            found, content = open_record(run, name, stored)
            yield found, content and _Line(name, offset, found.seal or "", slim(row_of(content[0])))
    except OSError as error:
        if not name.startswith(DRAFTS):
            yield Found(name, None, problem=f"cannot be read: {error.strerror}"), None


def _lines_of(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each with its offset. A file that is no batch is one record, whatever it holds."""
    with path.open("rb", buffering=2**20) as file:
        offset = 0
        for line in file if path.suffix == ".jsonl" else [file.read()]:
            if line.strip() or not offset:
                yield offset, line
            offset += len(line)
