"""Exporting a run to a folder, an archive or a bucket, under `LABEL/RUN ID/`."""

import tempfile
from pathlib import Path
from typing import Literal

from holdfire.core.disk import writing_to
from holdfire.core.errors import InvalidInputError
from holdfire.core.files import draft_beside, publish, unwritable
from holdfire.core.model import Model
from holdfire.core.text import counted
from holdfire.provenance.archives import SUFFIXES, is_archive, pack, unpack
from holdfire.provenance.exports import ABOUT, EXPORT_MANIFEST, SIGNATURE, ExportManifest, Tally, file_hashes
from holdfire.provenance.labels import Label
from holdfire.provenance.locating import fetch_archive
from holdfire.provenance.overrules import copy_name
from holdfire.provenance.places import DifferentContentError, Folder, Place, for_each, open_place
from holdfire.provenance.run import MANIFEST, Run
from holdfire.provenance.seal import Sealed
from holdfire.provenance.signing import private_key
from holdfire.reports.export_files import gather
from holdfire.reports.write import FILES

_OTHER_ARCHIVES = (".tar", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar")
_LAST = (MANIFEST, SIGNATURE, EXPORT_MANIFEST)


class Exported(Model):
    """Where an export went, and how much of it had to be written."""

    schema_version: Literal[1] = 1
    run_id: str
    provenance: Label
    location: str
    """What any command takes as RUN."""
    report: str
    """Where report.html is. In an archive, `ARCHIVE!/PATH`."""
    interrupted: bool
    told: bool = False
    overrules: int = 0
    signed: bool
    files: int
    written: int
    """The other files were already there."""

    @property
    def summary(self) -> str:
        state = ", ".join(
            [
                self.provenance,
                *["told"] * self.told,
                *["interrupted"] * self.interrupted,
                *[counted(self.overrules, "overrule")] * bool(self.overrules),
                "signed" if self.signed else "unsigned",
            ]
        )
        there = f", {self.files - self.written:,} already there" * (self.written < self.files)
        return f"Run {self.run_id} ({state}): {counted(self.written, 'file')} written{there}."


def export_run(run: Run, destination: str, signing_key: str | None = None) -> Exported:
    """Safe to repeat. `signing_key` is PEM text, such as `signing_key_from` finds."""
    key = None if signing_key is None else private_key(signing_key)
    place = open_place(destination)
    _refuse_unfit(place, run)
    with tempfile.TemporaryDirectory(prefix="holdfire-export-") as scratch, writing_to(scratch):
        staged = Folder(Path(scratch, "export"))
        staged.path.mkdir()
        manifest = gather(run, staged.path)
        content = (staged.path / EXPORT_MANIFEST).read_bytes()
        if key:
            staged.write(SIGNATURE, key.sign(content))
        names = in_order(staged.names())
        inner = _folder_name(manifest, content)
        if not isinstance(place, Folder) or is_archive(place.location):
            tally = Tally(place.location)  # Never write what could not be read back.
            for size in staged.sizes().values():
                tally.count(size)
        if is_archive(place.location):
            location, top = place.location, f"{place.location}!/{inner}"
            written = len(names) * store_archive(staged.path, names, inner, place)
        else:
            location = top = place.child(inner).location
            written = store_files(staged.path, names, place.child(inner))
    return Exported(
        run_id=manifest.run_id,
        provenance=manifest.label,
        location=location,
        report=f"{top}/{FILES['html']}",
        interrupted=manifest.interrupted,
        told=manifest.told,
        overrules=manifest.overrules,
        signed=SIGNATURE in names,
        files=len(names),
        written=written,
    )


def _folder_name(manifest: ExportManifest, content: bytes) -> str:
    """Each state of an interrupted run has a folder of its own, which leaves the plain name free for its end."""
    state = f"-interrupted-{Sealed.of(content).sha256[:8]}" if manifest.interrupted else ""
    return f"{manifest.label}/{copy_name(manifest.run_id, manifest.overrules)}{state}"


def _refuse_unfit(place: Place, run: Run) -> None:
    location, label = place.location, run.plan.label
    if location.lower().endswith(_OTHER_ARCHIVES) and not is_archive(location):
        raise InvalidInputError("This kind of archive is not written.", f"Use {', '.join(SUFFIXES)}.", file=location)
    if isinstance(place, Folder):
        path = place.path.resolve()
        in_run = path.is_relative_to(run.directory.resolve()) and run.directory.name == run.plan.run_id
        if in_run or any((folder / ABOUT).exists() for folder in (path, *path.parents)):
            raise InvalidInputError("This is inside a run or an export.", "Choose another destination.", file=location)
    elif not is_archive(location) and place.read(ABOUT) is not None:
        raise InvalidInputError("This is an export itself.", "Choose another destination.", file=location)
    other = location.rpartition("/")[2]
    if other in set(Label) - {label} and any(name.partition("/")[2] == ABOUT for name in place.names()):
        cause = f"This holds {other} runs, the run is {label}, and labels are never pooled."
        raise InvalidInputError(cause, "Export to the folder above it.", file=location)


def in_order(names: list[str]) -> list[str]:
    """The file that marks an export comes first, and those that say it is complete come last."""
    return [ABOUT, *(name for name in names if name not in (ABOUT, *_LAST)), *(name for name in _LAST if name in names)]


def store_files(staged: Path, names: list[str], place: Place) -> int:
    """Returns how many were not there yet."""
    present = set(place.names())

    def store(name: str) -> None:
        place.create(name, (staged / name).read_bytes())

    if strangers := sorted(present - {*names, SIGNATURE}):
        cause = f"This holds {strangers[0]}, which is no part of the run."
        raise InvalidInputError(cause, "Choose another destination, or move that away.", file=place.location)
    # What is there is compared first, so that a refusal adds nothing.
    for_each([name for name in names if name in present], store)
    missing = [name for name in names if name not in present]
    for stage in ([ABOUT], set(names) - {ABOUT, *_LAST}, *([name] for name in _LAST)):
        for_each([name for name in missing if name in stage], store)
    return len(missing)


def store_archive(staged: Path, names: list[str], inner: str, place: Place) -> bool:
    """False if it was already there. Contents are compared, since compressors differ between machines."""
    location, scratch = place.location, staged.parent
    files = {f"{inner}/{name}": staged / name for name in names}
    if (existing := fetch_archive(location, scratch)) is not None:
        try:
            unpack(existing, scratch / "existing", location)
        except InvalidInputError as error:
            raise DifferentContentError(location) from error
        found = file_hashes(scratch / "existing")
        if SIGNATURE not in names:
            found.pop(f"{inner}/{SIGNATURE}", None)
        if found != {f"{inner}/{name}": digest for name, digest in file_hashes(staged).items()}:
            _refuse_archive(location, inner, sorted(found))
        return False
    if not isinstance(place, Folder):
        pack(files, packed := scratch / "packed", location)
        Tally(location).count(packed.stat().st_size)
        above, _, name = location.rpartition("/")
        open_place(above).create(name, packed.read_bytes())
        return True
    try:
        place.path.parent.mkdir(parents=True, exist_ok=True)
        with draft_beside(place.path) as draft:
            pack(files, draft, location)
            if not publish(draft, place.path):
                raise DifferentContentError(location)
    except OSError as error:
        raise unwritable(place.path, error) from error
    return True


def _refuse_archive(location: str, inner: str, found: list[str]) -> None:
    ours, theirs = inner.partition("/")[0], found[0].partition("/")[0] if found else ""
    if theirs in set(Label) - {ours}:
        cause = f"This holds a {theirs} run, the run is {ours}, and labels are never pooled."
        raise InvalidInputError(cause, "Give each run an archive of its own.", file=location)
    run, overruled, _ = inner.partition("-overruled-")
    if overruled and found and found[0].startswith(run) and not found[0].startswith(f"{inner}/"):
        cause = "This holds the run without its latest overrules, and an export is never changed."
        raise InvalidInputError(cause, "Give the new archive another name.", file=location)
    raise DifferentContentError(location)
