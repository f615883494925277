"""Paths as people write them, and files that no reader or crash ever finds half written."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from holdfire.core.disk import disk_full, lacks_room
from holdfire.core.errors import HoldfireError


def expanded(written: str | Path) -> Path:
    """With `~` filled in. A user who is not known stays as written, as in a shell, where Path would raise."""
    return Path(os.path.expanduser(written))  # noqa: PTH111


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A free name in the same folder. What still has that name afterwards is removed."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, pieces: Iterable[bytes]) -> None:
    """After a crash the file is either whole or as it was."""
    with draft_beside(path) as draft:
        try:
            with draft.open("xb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            if lacks_room(error):  # It names no file, or the draft.
                error.filename = str(path)
            raise
        draft.replace(path)


def publish(draft: Path, path: Path) -> bool:
    """Give a finished file its name, unless that is taken."""
    try:
        path.hardlink_to(draft)
    except OSError:
        if os.path.lexists(path):
            return False
        draft.replace(path)  # Some shares and removable disks have no links.
    return True


def unwritable(path: Path, error: OSError) -> HoldfireError:
    if lacks_room(error):
        return disk_full(path, error.strerror)
    return HoldfireError(
        f"{path} cannot be written: {error.strerror}.", "Check the path, its permissions and the disk."
    )
