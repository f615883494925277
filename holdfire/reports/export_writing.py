"""Moving a gathered export to its place, without overwriting anything."""

from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.files import draft_beside, publish, unwritable
from holdfire.provenance.archives import pack, unpack
from holdfire.provenance.exports import ABOUT, EXPORT_MANIFEST, SIGNATURE, Tally, file_hashes
from holdfire.provenance.labels import Label
from holdfire.provenance.locating import fetch_archive
from holdfire.provenance.places import DifferentContentError, Folder, Place, for_each, open_place
from holdfire.provenance.run import MANIFEST

_LAST = (MANIFEST, SIGNATURE, EXPORT_MANIFEST)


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
    raise DifferentContentError(location)
