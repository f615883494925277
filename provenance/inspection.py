"""Reading a run's folder, trusting nothing in it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.core.text import one_line
from holdfire.provenance.exports import EXPORT_MANIFEST, SIGNATURE, ExportManifest, file_hashes, is_export
from holdfire.provenance.labels import Label
from holdfire.provenance.liveness import waiting_for
from holdfire.provenance.overrules import OVERRULES, Overrule, overrule_name
from holdfire.provenance.places import Folder
from holdfire.provenance.record import RunPlan, TrialRecord
from holdfire.provenance.run import MANIFEST, PLAN, RECORDS, Manifest, Run, misfit
from holdfire.provenance.seal import unseal

ModelT = TypeVar("ModelT", bound=Model)
KeptT = TypeVar("KeptT")

DRAFTS = ".drafts"
"""Records of attempts that had already failed while they ran. They count until the attempt has a record."""

RESTORE = "Restore the run from a copy, or run it again."
ASK_FOR_SIGNED = "Check that this is the right public key, or export the run with its private key."
_RUN_ID = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{6}")
_RECORD_ID = re.compile(rb'"id": ?"([^"]{1,300})"')


class Damage(Model):
    """Stored evidence that is not what was sealed."""

    file: str
    record: str | None = None
    problem: str

    def __str__(self) -> str:
        subject = f"record {self.record} " if self.record else ""
        return one_line(f"{self.file}: {subject}{self.problem}", 600)


def read_sealed(path: Path, model: type[ModelT]) -> tuple[ModelT, str]:
    try:
        sealed = unseal(path.read_bytes())
    except OSError as error:
        raise InvalidInputError(f"The file cannot be read: {error.strerror}.", RESTORE, file=path) from error
    if sealed is None:
        raise InvalidInputError("The file was edited or damaged: its seal does not match.", RESTORE, file=path)
    try:
        return model.model_validate_json(sealed.body), sealed.sha256
    except ValidationError as error:
        raise InvalidInputError(f"The file {_unreadable(error)}.", RESTORE, file=path) from error


class Found(NamedTuple):
    """One stored line, and its problem if it is no record of its run's."""

    place: str
    id: str | None
    seal: str | None = None
    problem: str | None = None


def inspect_run(directory: Path) -> tuple[Run, list[Damage]]:
    """The run with its intact records, and all that is wrong with the rest."""
    run, damage = open_plan(directory)
    drafts = {} if run.manifest else drafts_in(directory)  # First, since a draft goes once its record is stored.
    lines = chain(_lines(directory), ((f"{DRAFTS}/{name}", line) for name, line in drafts.items()))
    opened = (open_record(run, place, line) for place, line in lines)
    return run, damage + admit(run, opened, lambda content: run.include(*content))


def open_plan(directory: Path) -> tuple[Run, list[Damage]]:
    """The run as yet without its records."""
    if is_export(directory):
        _export_manifest(directory)  # One that was cut short says so, whatever else it lacks.
    plan, plan_seal = read_sealed(directory / PLAN, RunPlan)
    manifest = read_sealed(directory / MANIFEST, Manifest)[0] if (directory / MANIFEST).exists() else None
    fits = not manifest or (manifest.plan, manifest.run_id, manifest.label) == (plan_seal, plan.run_id, plan.label)
    damage = [] if fits else [Damage(file=PLAN, problem="is not the plan that the manifest lists")]
    return Run(directory, plan, manifest), damage


def open_record(run: Run, place: str, line: bytes) -> tuple[Found, tuple[TrialRecord, bytes] | None]:
    """With the record and its stored bytes, unless it has a problem."""
    if (sealed := unseal(line)) is None:
        return Found(place, _id_in(line), problem="was edited or damaged: its seal does not match"), None
    try:
        record = TrialRecord.model_validate_json(sealed.body)
    except ValidationError as error:
        return Found(place, _id_in(line), problem=_unreadable(error)), None
    problem = misfit(record, run.plan, run.planned)
    return Found(place, record.id, sealed.sha256, problem), None if problem else (record, sealed.body)


def admit(run: Run, lines: Iterable[tuple[Found, KeptT | None]], keep: Callable[[KeptT], None]) -> list[Damage]:
    """Keeps those that the manifest lists, and returns all that is wrong with the run. Drafts must come last."""
    damage, seen, manifest = [], set[str | None](), run.manifest
    for found, content in lines:
        if found.place.startswith(DRAFTS) and Path(found.place).name.removesuffix(".json") in seen:
            continue
        if problem := found.problem or _unlisted(found, manifest, seen):
            damage.append(Damage(file=found.place, record=found.id, problem=problem))
        elif content is not None:
            keep(content)
        seen.add(found.id)
    absent = [name for name in (manifest.records if manifest else ()) if name not in seen]
    damage += [Damage(file=MANIFEST, record=name, problem="is listed but missing") for name in absent]
    damage += admit_overrules(run)
    named = {it.file for it in damage}
    exported = _export_damage(run, _export_manifest(run.directory)) if is_export(run.directory) else ()
    return damage + [it for it in exported if it.file not in named]


def admit_overrules(run: Run, seals: Mapping[str, str] | None = None) -> list[Damage]:
    """Fill `run.overrules` with the sound ones, and return what is wrong with the rest.

    `seals` are the records', by id. They default to the manifest's, and without one to those of the run's records.
    """
    run.overrules, damage = [], []
    found = {f"{OVERRULES}/{path.name}" for path in (run.directory / OVERRULES).glob("[!.]*")}
    sealed = run.manifest.overrules if run.manifest else (None,) * len(found)
    if sealed and seals is None:
        seals = run.manifest.records if run.manifest else run.seals
    for number, seal in enumerate(sealed, 1):
        name = overrule_name(number)
        note = _overrule(run, number, seal, seals or {}) if name in found else "is missing: an overrule was removed"
        found.discard(name)
        if isinstance(note, Overrule):
            run.overrules.append(note)
        else:
            damage.append(Damage(file=name, problem=note))
    if found and run.manifest:
        with waiting_for(run.directory / OVERRULES):  # One may have been added since the manifest was read.
            now = read_sealed(run.directory / MANIFEST, Manifest)[0].overrules
        found -= {overrule_name(number) for number in range(1, len(now) + 1)}
    added = "is not among the run's overrules: it was added or renamed, or its command was killed. Move it away"
    return damage + [Damage(file=name, problem=added) for name in sorted(found)]


def _overrule(run: Run, number: int, seal: str | None, records: Mapping[str, str]) -> Overrule | str:
    """The note, or its problem."""
    try:
        if (sealed := unseal((run.directory / overrule_name(number)).read_bytes())) is None:
            return "was edited or damaged: its seal does not match"
        note = Overrule.model_validate_json(sealed.body)
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    except ValidationError as error:
        return _unreadable(error)
    if note.run_id != run.plan.run_id:
        return f"belongs to run {note.run_id}, not to {run.plan.run_id}"
    if note.number != number:
        return f"was moved: it is overrule {note.number}"
    if seal not in (None, sealed.sha256):
        return "was edited and sealed again"
    if records.get(note.trial) != note.record_sha256:
        return f"overrules a record {note.trial} that this run does not hold"
    return note


def drafts_in(directory: Path) -> dict[str, bytes]:
    """By the name that each would have among the records."""
    folder = Folder(directory / DRAFTS)
    return {name: content for name in folder.names() if (content := folder.read(name)) is not None}


def signature_damage(directory: Path, public_key: Path) -> list[Damage]:
    """The signature covers the export's manifest, which `inspect_run` holds every other file against."""
    from holdfire.provenance.signing import read_public_key, signed_by  # Slow to import, and seldom needed.

    key, folder = read_public_key(public_key), Folder(directory)
    if (signature := folder.read(SIGNATURE)) is None:
        unsigned = "the export is not signed" if is_export(directory) else "this is a run, and only exports are signed"
        return [Damage(file=SIGNATURE, problem=f"is missing: {unsigned}")]
    if not signed_by(key, signature, folder.read(EXPORT_MANIFEST) or b""):
        problem = f"does not fit {public_key}: another key made it, or {EXPORT_MANIFEST} was changed"
        return [Damage(file=SIGNATURE, problem=problem)]
    return []


def _export_manifest(directory: Path) -> ExportManifest:
    if not (directory / EXPORT_MANIFEST).exists():
        cause = f"The export is not complete: it has no {EXPORT_MANIFEST}, which is written last."
        raise InvalidInputError(cause, "Export the run again, to the same destination.", file=directory)
    return read_sealed(directory / EXPORT_MANIFEST, ExportManifest)[0]


def _export_damage(run: Run, export: ExportManifest) -> Iterator[Damage]:
    if (export.run_id, export.label) != (run.plan.run_id, run.plan.label):
        yield Damage(file=EXPORT_MANIFEST, problem=f"belongs to the {export.label} run {export.run_id}")
    folder = run.directory.resolve()
    if folder.name.startswith(export.run_id) and folder.parent.name in set(Label) - {export.label}:
        problem = f"is of a {export.label} run but lies under {folder.parent.name}/, and labels are never pooled"
        yield Damage(file=EXPORT_MANIFEST, problem=problem)
    if folder.parent.name in set(Label) and _RUN_ID.match(folder.name) and not folder.name.startswith(export.run_id):
        yield Damage(file=EXPORT_MANIFEST, problem=f"is of run {export.run_id} but lies where {folder.name} belongs")
    found = file_hashes(run.directory)
    for name in sorted({*found, *export.files} - {EXPORT_MANIFEST, SIGNATURE}):
        if name not in export.files:
            yield Damage(file=name, problem=f"was added: {EXPORT_MANIFEST} does not list it")
        elif name not in found:
            yield Damage(file=name, problem=f"is listed in {EXPORT_MANIFEST} but missing")
        elif found[name] != export.files[name]:
            yield Damage(file=name, problem="was changed after it was exported")


def _lines(directory: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted((directory / RECORDS).glob("[!.]*")):  # Hidden files are unfinished writes.
        place = f"{RECORDS}/{path.name}"
        try:
            content = path.read_bytes() if path.is_file() else b""
        except OSError as error:
            raise InvalidInputError(f"The file cannot be read: {error.strerror}.", RESTORE, file=path) from error
        if path.suffix == ".jsonl" and content.strip():
            yield from ((f"{place}:{at}", line) for at, line in enumerate(content.splitlines(), 1) if line.strip())
        else:
            yield place, content


def _unlisted(found: Found, manifest: Manifest | None, seen: set[str | None]) -> str | None:
    if found.id in seen:
        return "is stored twice"
    if manifest and (listed := manifest.records.get(found.id or "")) != found.seal:
        return "was edited and sealed again" if listed else "was added: the manifest does not list it"
    return None


def _id_in(line: bytes) -> str | None:
    match = _RECORD_ID.search(line)
    return match[1].decode(errors="replace") if match else None


def _unreadable(error: ValidationError) -> str:
    detail = error.errors()[0]
    if detail["loc"] == ("schema_version",):
        return f"has format version {detail['input']}, which needs a newer Holdfire"
    return f"does not fit the schema ({'.'.join(map(str, detail['loc']))}: {detail['msg']})"
