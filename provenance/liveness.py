"""Whether a process is still writing a run. The kernel drops the lock when the process dies, however it dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.files import unwritable


@contextmanager
def writing(directory: Path) -> Iterator[None]:
    """Makes the run's folder if need be, and keeps other writers out."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(directory, os.O_RDONLY)
    except OSError as error:
        raise unwritable(directory, error) from error
    try:
        if not _lock(descriptor):
            raise still_running(directory)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def waiting_for(path: Path) -> Iterator[None]:
    """Holds the lock on a file or a folder, once whoever has it lets go."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise unwritable(path, error) from error
    try:
        with suppress(OSError):  # Some network file systems cannot lock.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def is_running(directory: Path) -> bool:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        return not _lock(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def still_running(directory: Path) -> InvalidInputError:
    return InvalidInputError(f"Run {directory.name} is still going on.", "Wait for it to end, or interrupt it.")


def _lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    with suppress(OSError):  # Some network file systems cannot lock a folder.
        try:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
