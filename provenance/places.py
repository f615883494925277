"""Where files are kept for good: a folder, or a prefix in an S3 bucket."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from holdfire.core.disk import disk_full, lacks_room
from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.files import draft_beside, expanded, publish, write_atomically
from holdfire.core.text import shortened

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")
_LITTER = re.compile(r"(^|/)(\.[0-9a-f]{16}\.tmp|\.DS_Store)$")
"""A write that was killed, and what a Mac leaves in any folder that it shows."""
_LONGEST_NAME, _LONGEST_PART = 1024, 255
"""In bytes: of a key on S3, and of a file's name on most disks."""
_AT_ONCE = 8


class DifferentContentError(InvalidInputError):
    """Writing would replace a file that has other content."""

    def __init__(self, location: str) -> None:
        remedy = "Nothing is ever overwritten. Choose another destination, or move that away."
        super().__init__("This is already there, with different content.", remedy, file=location)


class Place(ABC):
    """Names are relative, with `/` between their parts."""

    location: str

    @abstractmethod
    def child(self, name: str) -> "Place": ...

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """None if there is no such file. An outage is an error, never None."""

    @abstractmethod
    def write(self, name: str, content: bytes) -> None:
        """A reader sees the old file or the whole new one."""

    @abstractmethod
    def sizes(self, prefix: str = "") -> dict[str, int]:
        """The length of each file, at any depth, whose name starts with `prefix`."""

    @abstractmethod
    def _write_if_absent(self, name: str, content: bytes) -> bool: ...

    def names(self, prefix: str = "") -> list[str]:
        """The files, at any depth, whose names start with `prefix`. Sorted."""
        return sorted(self.sizes(prefix))

    def create(self, name: str, content: bytes) -> None:
        """Does nothing if the same content is there, and refuses if another is."""
        found = self.read(name)
        if found is None and self._write_if_absent(name, content):
            return
        if (self.read(name) if found is None else found) != content:
            raise DifferentContentError(f"{self.location}/{name}")


class Folder(Place):
    """The files under one folder on a local disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.location = str(path)

    def child(self, name: str) -> "Folder":
        return Folder(self.path / checked_name(name))

    def read(self, name: str) -> bytes | None:
        with self._using(name, "read") as path:
            try:
                return path.read_bytes()
            except FileNotFoundError:
                return None

    def write(self, name: str, content: bytes) -> None:
        with self._using(name, "written") as path:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, [content])

    def sizes(self, prefix: str = "") -> dict[str, int]:
        found, start = {}, prefix.rpartition("/")[0]
        folders = [start + "/" * bool(start)] if (self.path / start).is_dir() else []
        with _failing_as(self.path, "listed"):
            for folder in folders:
                for entry in list(os.scandir(self.path / folder)):
                    if not (name := folder + entry.name).startswith(prefix) or is_litter(name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{name}/")
                    else:
                        found[name] = entry.stat(follow_symlinks=False).st_size
        return found

    def _write_if_absent(self, name: str, content: bytes) -> bool:
        with self._using(name, "written") as path, draft_beside(path) as draft:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(draft, [content])
            return publish(draft, path)

    @contextmanager
    def _using(self, name: str, verb: str) -> Iterator[Path]:
        with _failing_as(path := self.path / checked_name(name), verb):
            yield path


def open_place(location: str) -> Place:
    """A folder, which need not exist yet, or `s3://bucket/prefix`."""
    if location.lower().startswith("s3://"):
        from holdfire.provenance.bucket import open_bucket  # boto3 is slow to import.

        return open_bucket(location)
    if is_address(location) or not location.strip() or re.search("[\0\ud800-\udfff]", location):
        raise InvalidInputError(f"{location!r} is not a place for files.", "Give a folder, or s3://BUCKET/PREFIX.")
    return Folder(expanded(location).absolute())


def is_address(location: str) -> bool:
    return _SCHEME.match(location) is not None


def is_litter(name: str) -> bool:
    return _LITTER.search(name) is not None


def checked_name(name: str) -> str:
    """Names come from archives and buckets too, and must not lead out of their folder."""
    if {"", ".", ".."} & set(name.split("/")) or re.search("[\\\\\0\ud800-\udfff]", name):
        raise InvalidInputError(f"{name!r} is not a plain relative file name.", "Rename or remove that file.")
    if len(name.encode()) > _LONGEST_NAME or any(len(part.encode()) > _LONGEST_PART for part in name.split("/")):
        raise InvalidInputError(f"The name {shortened(name, 80)!r} is too long.", "Rename or remove that file.")
    return name


def for_each(names: Sequence[str], action: Callable[[str], object]) -> None:
    """Several at a time, since each may be a round trip. The first error stops those that have not begun."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        list(pool.map(action, names))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _failing_as(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if lacks_room(error):
            raise disk_full(path, error.strerror) from error
        remedy = "Check the path, its permissions and the disk."
        raise HoldfireError(f"{path} cannot be {verb}: {error.strerror}.", remedy) from error
