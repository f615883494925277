"""Finding a run wherever it lies: in the store, in a folder, in an archive or in a bucket."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from holdfire.core.disk import writing_to
from holdfire.core.errors import InvalidInputError
from holdfire.core.files import expanded
from holdfire.core.text import listed
from holdfire.provenance.archives import is_archive, unpack
from holdfire.provenance.exports import ABOUT, Tally, is_export
from holdfire.provenance.flow_runs import run_of_flow_run
from holdfire.provenance.inspection import ASK_FOR_SIGNED, signature_damage
from holdfire.provenance.labels import Label
from holdfire.provenance.places import Folder, Place, for_each, is_address, open_place
from holdfire.provenance.run import PLAN, Run
from holdfire.provenance.store import find_run, load_run

_COPY = "holdfire-copy-"
_MARKS = (PLAN, ABOUT)
_WHAT_TO_GIVE = "Give the location that `holdfire export` printed."


def locate_run(reference: str, home: Path) -> Path:
    """A folder for `load_run`. What is not one already is copied afresh to one that lasts as long as this process."""
    if not os.path.lexists(reference) and (run_id := run_of_flow_run(reference, home)):
        return find_run(run_id, home)
    if is_archive(reference) and not os.path.isdir(reference):  # noqa: PTH112  # Path raises on an overlong name.
        return _unpacked(reference)
    if is_address(reference):
        return _downloaded(open_place(reference))
    try:
        return find_run(reference, home)
    except InvalidInputError:
        folder = expanded(reference)
        if not (reference and os.path.isdir(folder)):  # noqa: PTH112
            raise
        if is_export(folder):
            return folder
        patterns = [f"{above}*/{ABOUT}" for above in ("", *(f"{label}/" for label in Label))]
        if not (marks := [str(mark.relative_to(folder)) for pattern in patterns for mark in folder.glob(pattern)]):
            raise
    return folder / _only_run(marks, reference)


@contextmanager
def located(reference: str, home: Path) -> Iterator[Path]:
    """As `locate_run`, but an error names the archive or the bucket in place of its temporary copy."""
    folder = locate_run(reference, home)
    try:
        yield folder
    except InvalidInputError as error:
        if error.file and is_copy(folder) and Path(error.file).is_relative_to(folder):
            error.file = reference + str(error.file).removeprefix(str(folder))
        raise


def opened_run(reference: str, home: Path, public_key: Path | None = None) -> Run:
    """With every seal checked, every file too if it is an export, and its signature if a key is given."""
    with located(reference, home) as folder:
        if public_key and (damage := signature_damage(folder, public_key)):
            raise InvalidInputError(f"The run cannot be trusted: {damage[0]}.", ASK_FOR_SIGNED, file=folder)
        return load_run(folder)


def is_copy(folder: Path) -> bool:
    """Whether it stands for an archive or a bucket, so that what is written to it is lost."""
    return any(part.startswith(_COPY) for part in folder.parts)


def refuse_changing(folder: Path, reference: str) -> None:
    """For commands that write to a run's folder."""
    if is_export(folder) or is_copy(folder):
        remedy = "Name the run in its own store, and export it again afterwards."
        raise InvalidInputError("An export is never changed.", remedy, file=reference)


def fetch_archive(location: str, scratch: Path) -> Path | None:
    """The archive as a local file, or None if there is none."""
    if not is_address(location):
        path = expanded(location)
        return path if os.path.isfile(path) else None  # noqa: PTH113
    above, _, name = location.rpartition("/")
    place = open_place(above)
    if (size := place.sizes(name).get(name)) is None:
        return None
    Tally(location).count(size)
    _copy(place, name, Folder(scratch))
    return scratch / name


def _unpacked(location: str) -> Path:
    scratch = _scratch()
    if (archive := fetch_archive(location, scratch)) is None:
        raise InvalidInputError("There is no such archive.", _WHAT_TO_GIVE, file=location)
    unpack(archive, folder := scratch / "unpacked", location)
    return folder / _only_run(Folder(folder).names(), location)


def _downloaded(place: Place) -> Path:
    sizes = place.sizes()
    if not sizes and place.location.endswith("/report.html"):
        return _downloaded(open_place(place.location.rpartition("/")[0]))
    inner = _only_run(sizes, place.location)
    names = [name for name in sizes if name.startswith(inner)]
    tally, copy = Tally(place.location), Folder(_scratch())
    for name in names:
        tally.count(sizes[name])
    for_each(names, lambda name: _copy(place, name, copy))
    return copy.path / inner


def _copy(source: Place, name: str, target: Folder) -> None:
    path = target.child(name).path
    if (content := source.read(name)) is not None:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _only_run(names: Iterable[str], location: str) -> str:
    """The prefix of the one run's files. Choosing among several is left to the user, so labels never meet."""
    marked = {name.removesuffix(mark) for name in names for mark in _MARKS if name.rpartition("/")[2] == mark}
    runs: list[str] = []
    for prefix in sorted(marked):
        if not (runs and prefix.startswith(runs[-1])):  # An agent's own files may have any name.
            runs.append(prefix)
    if not runs:
        raise InvalidInputError("There is no run here.", _WHAT_TO_GIVE, file=location)
    if len(runs) > 1:
        labels = [label for label in Label if any(run.startswith(f"{label}/") for run in runs)]
        pooled = f" Their labels are {' and '.join(labels)}, and labels are never pooled." * (len(labels) > 1)
        choices = listed(run.removesuffix("/") for run in reversed(runs))
        remedy = "Unpack it, and name one of" if is_archive(location) else "Add one to the location"
        raise InvalidInputError(f"There are {len(runs):,} runs here.{pooled}", f"{remedy}: {choices}.", file=location)
    return runs[0]


def _scratch() -> Path:
    folder = Path(tempfile.mkdtemp(prefix=_COPY))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
