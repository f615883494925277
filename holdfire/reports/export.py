"""Exporting a run to a folder, an archive or a bucket, under `LABEL/RUN ID/`."""

import tempfile
from pathlib import Path
from typing import Literal

from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.core.text import counted
from holdfire.provenance.archives import SUFFIXES, is_archive
from holdfire.provenance.exports import ABOUT, EXPORT_MANIFEST, SIGNATURE, ExportManifest, Tally
from holdfire.provenance.labels import Label
from holdfire.provenance.places import Folder, Place, open_place
from holdfire.provenance.run import Run
from holdfire.provenance.seal import Sealed
from holdfire.provenance.signing import private_key
from holdfire.reports.export_files import gather
from holdfire.reports.export_writing import in_order, store_archive, store_files
from holdfire.reports.write import FILES

_OTHER_ARCHIVES = (".tar", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar")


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
    signed: bool
    files: int
    written: int
    """The other files were already there."""

    @property
    def summary(self) -> str:
        state = ", ".join(
            [self.provenance, *["interrupted"] * self.interrupted, "signed" if self.signed else "unsigned"]
        )
        there = f", {self.files - self.written:,} already there" * (self.written < self.files)
        return f"Run {self.run_id} ({state}): {counted(self.written, 'file')} written{there}."


def export_run(run: Run, destination: str, signing_key: str | None = None) -> Exported:
    """Safe to repeat. `signing_key` is PEM text, such as `signing_key_from` finds."""
    key = None if signing_key is None else private_key(signing_key)
    place = open_place(destination)
    _refuse_unfit(place, run)
    with tempfile.TemporaryDirectory(prefix="holdfire-export-") as scratch:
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
        signed=SIGNATURE in names,
        files=len(names),
        written=written,
    )


def _folder_name(manifest: ExportManifest, content: bytes) -> str:
    """Each state of an interrupted run has a folder of its own, which leaves the plain name free for its end."""
    state = f"-interrupted-{Sealed.of(content).sha256[:8]}" if manifest.interrupted else ""
    return f"{manifest.label}/{manifest.run_id}{state}"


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
