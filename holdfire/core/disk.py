"""Telling a full disk from other failures, and saying where it is."""

import errno
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from holdfire.core.errors import DiskFullError

TEMPORARY = "a temporary file in $TMPDIR or /tmp"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_SAID = re.compile("no space left on device|disk quota exceeded|database or disk is full|enough free space", re.I)
_LEAST_FREE_BYTES = 1 << 20
_RESERVE_BYTES = 16 << 20


def disk_full(place: Path | str, reason: str | None = None) -> DiskFullError:
    cause = f"The disk is full: {place} cannot be written ({reason or os.strerror(errno.ENOSPC)})."
    return DiskFullError(cause, "Make room there, then give the same command again.")


def lacks_room(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def full_disk_behind(error: BaseException | None, place: Path | str = TEMPORARY) -> DiskFullError | None:
    """If that is what caused the error. A write that fails names no file, and `place` stands for it then."""
    while error is not None:
        if isinstance(error, DiskFullError):
            return error
        if isinstance(error, OSError) and lacks_room(error):
            return disk_full(error.filename2 or error.filename or place, error.strerror)
        if isinstance(error, FileNotFoundError) and "No usable temporary directory" in str(error):
            return full_disk_among(Path(os.environ.get("TMPDIR") or "/tmp"))  # tempfile tried each, and hides why.
        error = error.__cause__
    return None


def full_disk_in(text: str, place: Path | str) -> DiskFullError | None:
    """For what the engine, SQLite or a build said. Never for an agent's words, or a scenario's."""
    return disk_full(place, said[0]) if (said := _SAID.search(text)) else None


def full_disk_among(*folders: Path, least_free: int = _LEAST_FREE_BYTES) -> DiskFullError | None:
    """For a program that failed without saying why."""
    for folder in folders:
        with suppress(OSError):
            disk = os.statvfs(folder)
            blocks = disk.f_bavail if os.geteuid() else disk.f_bfree
            if (disk.f_blocks and blocks * disk.f_frsize < least_free) or (disk.f_files and not disk.f_favail):
                return disk_full(folder)
    return None


def full_disk_on_trying(folder: Path, size: int) -> DiskFullError | None:
    """A quota shows only to whoever writes."""
    try:
        _hold(folder, size).close()
    except OSError as error:
        return disk_full(folder, error.strerror) if lacks_room(error) else None
    return None


@contextmanager
def writing_to(place: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise full_disk_behind(error, place) or error from None


class Reserve:
    """Room that is held back, so that what is under way can be stored when the disk fills. It dies with the process."""

    def __init__(self, folder: Path) -> None:
        self._file: IO[bytes] | None = None
        with suppress(OSError):  # The run goes on without.
            disk = os.statvfs(folder)
            self._file = _hold(folder, min(_RESERVE_BYTES, disk.f_bavail * disk.f_frsize // 4))

    def release(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()


def _hold(folder: Path, size: int) -> IO[bytes]:
    file = tempfile.TemporaryFile(prefix=".", dir=folder, buffering=0)  # noqa: SIM115
    try:
        if hasattr(os, "posix_fallocate"):  # macOS has none, and can run with --no-exec.
            os.posix_fallocate(file.fileno(), 0, size)
    except OSError:
        file.close()
        raise
    return file
