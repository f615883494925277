"""The run store: a folder per run, with its plan, its sealed records and its manifest."""

import os
import shutil
import threading
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import JsonValue
from pydantic_core import to_json

from holdfire.core.errors import InvalidInputError
from holdfire.core.files import expanded, unwritable, write_atomically
from holdfire.core.model import Model
from holdfire.core.text import listed
from holdfire.provenance.inspection import DRAFTS, RESTORE, drafts_in, inspect_run, read_sealed
from holdfire.provenance.liveness import is_running, waiting_for
from holdfire.provenance.overrules import OVERRULES, Overrule, overrule_name
from holdfire.provenance.record import RunPlan, TrialRecord
from holdfire.provenance.run import MANIFEST, PLAN, RECORDS, Manifest, misfit, name_of
from holdfire.provenance.run import Run as Run
from holdfire.provenance.seal import Sealed

_MOST_NAMED = 10


class RunStore:
    """Writes one run's folder: its plan first, each record as it comes, and its manifest last."""

    def __init__(self, run: Run, plan_seal: str) -> None:
        self.run = run
        self.directory = run.directory
        self._plan_seal = plan_seal
        self._seals: dict[str, str] = {}
        self._reopened = False
        self._lock = threading.Lock()

    @classmethod
    def create(cls, directory: Path, plan: RunPlan) -> Self:
        run = Run(directory, plan)
        if len(run.planned) != len(plan.trials):
            raise InvalidInputError("The run plans one trial twice.", "Name each scenario and each agent once.")
        if len(names := Counter(map(name_of, run.planned))) != len(run.planned):
            cause = f"Two trials would both be named {names.most_common(1)[0][0]}."
            raise InvalidInputError(cause, "Rename one of their scenarios or agents, or take the dot out of it.")
        if taken := [name for name in (PLAN, MANIFEST, RECORDS, OVERRULES) if os.path.lexists(directory / name)]:
            raise InvalidInputError(f"The folder already holds {listed(taken)}.", "Choose another.", file=directory)
        try:
            (directory / RECORDS).mkdir(parents=True)
        except OSError as error:
            raise unwritable(directory, error) from error
        return cls(run, _write_sealed(directory / PLAN, "plan", plan))

    @classmethod
    def reopen(cls, directory: Path) -> Self:
        """For more records. Until `finish`, the run is again one without a manifest."""
        store = cls(load_run(directory), read_sealed(directory / PLAN, RunPlan)[1])
        if store.run.manifest is None:
            adopt_drafts(drafts_in(directory), directory)
        store._seals, store.run.manifest = store.run.seals, None
        for unfinished_write in (directory / RECORDS).glob(".*.tmp"):
            unfinished_write.unlink()
        (directory / MANIFEST).unlink(missing_ok=True)
        store._reopened = True
        return store

    def add(self, record: TrialRecord) -> None:
        if record.id.startswith(".") or "/" in record.id:
            raise InvalidInputError(f"The record id {record.id!r} cannot be a file name.", "Rename its case or agent.")
        self._store([record], f"{record.id}.json")
        (self.directory / DRAFTS / f"{record.id}.json").unlink(missing_ok=True)

    def add_draft(self, record: TrialRecord) -> None:
        """It becomes the attempt's record if no other is ever added."""
        (self.directory / DRAFTS).mkdir(exist_ok=True)
        _write_sealed(self.directory / DRAFTS / f"{record.id}.json", "record", record)

    def _adopt_drafts(self) -> None:
        for path in sorted((self.directory / DRAFTS).glob("[!.]*")):
            record = read_sealed(path, TrialRecord)[0]
            if record.id not in self._seals:
                self.add(record)
            path.unlink(missing_ok=True)
        with suppress(OSError):
            (self.directory / DRAFTS).rmdir()

    def add_batch(self, records: Iterable[TrialRecord]) -> None:
        """Many records in one JSON Lines file, for evidence that can be graded again if it is lost."""
        self._store(list(records), None)

    def _store(self, records: list[TrialRecord], name: str | None) -> None:
        seals = {record.id: Sealed.of(to_json(record)) for record in records}
        with self._lock:
            self._refuse_misfits(records)
            path = self.directory / RECORDS / (name or f"batch-{len(self._seals):07}.jsonl")
            _write(path, b"".join(sealed.line("record") for sealed in seals.values()))
            for record in records:
                self._seals[record.id] = seals[record.id].sha256
                self.run.include(record, seals[record.id].body)

    def _refuse_misfits(self, records: list[TrialRecord]) -> None:
        batch = set()
        for record in records:
            problem = misfit(record, self.run.plan, self.run.planned)
            if record.id in self._seals or record.id in batch:
                problem = "is already stored"
            if self.run.manifest is not None:
                problem = "came after the run had finished"
            if problem:
                raise InvalidInputError(f"Record {record.id} {problem}.", "It was not stored.", file=self.directory)
            batch.add(record.id)

    def finish(self, interrupted: bool = False, policy: dict[str, JsonValue] | None = None) -> Run:
        self._adopt_drafts()
        plan = self.run.plan
        with self._lock:
            manifest = Manifest(
                run_id=plan.run_id,
                label=plan.label,
                interrupted=interrupted,
                resumed=self._reopened,
                plan=self._plan_seal,
                records=self._seals,
                policy=policy,
                overrules=overrule_seals(self.run),
            )
            _write_sealed(self.directory / MANIFEST, "manifest", manifest)
            self.run.manifest = manifest
        return self.run


def adopt_drafts(drafts: dict[str, bytes], directory: Path) -> None:
    """For a run that no store has open: copies each among the records, unless its attempt has one."""
    for name, content in drafts.items():
        if not (path := directory / RECORDS / name).exists():
            _write(path, content)


def store_policy(run: Run, policy: dict[str, JsonValue]) -> None:
    """Keep, in a finished run's manifest, the policy that its reports were gated with."""
    if run.manifest is not None and run.manifest.policy != policy:
        run.manifest = run.manifest.model_copy(update={"policy": policy})
        _write_sealed(run.directory / MANIFEST, "manifest", run.manifest)


def store_overrule(run: Run, manifest: Manifest, note: Overrule) -> None:
    """Add a note to a run that has ended, and list it in its manifest, so that its loss is noticed."""
    folder, path = run.directory / OVERRULES, run.directory / overrule_name(note.number)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from error
    with waiting_for(folder):  # A reader that meets the note before it is listed waits here.
        try:
            seals = (*manifest.overrules, _write_sealed(path, "overrule", note))
            manifest = manifest.model_copy(update={"overrules": seals})
            _write_sealed(run.directory / MANIFEST, "manifest", manifest)
        except BaseException:  # A full disk, or Ctrl-C: a note that is not listed would be damage.
            if len(read_sealed(run.directory / MANIFEST, Manifest)[0].overrules) < note.number:
                path.unlink(missing_ok=True)
            raise
    run.manifest = manifest
    run.overrules.append(note)


def overrule_seals(run: Run) -> tuple[str, ...]:
    """For a manifest that is written anew."""
    return tuple(read_sealed(run.directory / overrule_name(note.number), Overrule)[1] for note in run.overrules)


def _write(path: Path, content: bytes) -> None:
    try:
        write_atomically(path, [content])
    except OSError as error:
        raise unwritable(path, error) from error


def _write_sealed(path: Path, kind: str, document: Model) -> str:
    sealed = Sealed.of(to_json(document))
    _write(path, sealed.line(kind))
    return sealed.sha256


def load_run(directory: Path) -> Run:
    """The run, once every seal has been checked."""
    run, damage = inspect_run(directory)
    if damage:
        lines = [str(item) for item in damage[:_MOST_NAMED]]
        rest = [f"… and {len(damage) - _MOST_NAMED} more; `holdfire verify` lists all."] * (len(damage) > _MOST_NAMED)
        raise InvalidInputError("\n  ".join(["The run cannot be trusted:", *lines, *rest]), RESTORE, file=directory)
    return run


def run_directory(home: Path, run_id: str) -> Path:
    return home / "runs" / run_id


def list_runs(home: Path) -> list[Path]:
    """The folders of the stored runs, oldest first."""
    # Ids tell the time to the second; the plan's file time orders the runs within one.
    plans = sorted((home / "runs").glob(f"*/{PLAN}"), key=lambda plan: (plan.parent.name[:15], plan.stat().st_mtime_ns))
    return [plan.parent for plan in plans]


def find_run(reference: str, home: Path) -> Path:
    """`reference` is a run id, a unique prefix of one, `latest`, or the path of a run's folder or a file in it."""
    runs, path = list_runs(home), expanded(reference)
    if reference == "latest" and runs:
        return runs[-1]
    if exact := [run for run in runs if run.name == reference]:
        return exact[0]
    folder = path.parent if os.path.isfile(path) else path  # noqa: PTH113  # Path raises on an overlong name.
    if reference and any(os.path.lexists(folder / name) for name in (PLAN, MANIFEST)):
        return folder
    matches = [run for run in runs if reference and run.name.startswith(reference)]
    if len(matches) > 1:
        names = listed(run.name for run in matches)
        raise InvalidInputError(f"{reference!r} could be any of {names}.", "Give more of the id.")
    if not matches:
        remedy = "Give a run id, `latest`, or the path of a run's folder, with its plan and records."
        raise InvalidInputError(f"There is no run {reference!r} in {home / 'runs'} or at that path.", remedy)
    return matches[0]


def prune_runs(home: Path, before: datetime, kept: Container[str]) -> Iterator[str]:
    """Deletes the runs that began before that time and came to their end. Yields each one's id."""
    bin_folder = home / ".pruned"
    for directory in list_runs(home):
        if directory.name not in kept and not directory.is_symlink() and _is_done_with(directory, before):
            bin_folder.mkdir(exist_ok=True)
            directory.rename(bin_folder / directory.name)  # A crash must not leave half a run in the store.
            yield directory.name
    if bin_folder.exists():
        shutil.rmtree(bin_folder)


def _is_done_with(directory: Path, before: datetime) -> bool:
    """A run that was killed or interrupted is kept, since it can still be resumed.

    So is one with overrules, which an export made before them lacks.
    """
    try:
        plan, manifest = read_sealed(directory / PLAN, RunPlan)[0], read_sealed(directory / MANIFEST, Manifest)[0]
    except InvalidInputError:
        return False
    is_old = plan.run_id == directory.name and (plan.regraded_at or plan.created_at) < before
    return is_old and not manifest.interrupted and not manifest.overrules and not is_running(directory)
