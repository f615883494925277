"""Exports as .zip and .tar.gz files. Unpacking trusts nothing in them."""

import gzip
import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from holdfire.core.disk import writing_to
from holdfire.core.errors import InvalidInputError
from holdfire.provenance.exports import Tally
from holdfire.provenance.places import checked_name

SUFFIXES = (".zip", ".tar.gz", ".tgz")
_MOST_READ = 2**20
_AGAIN = "Copy it again, or export the run again."
# RuntimeError is how zipfile reports a password or an unknown method.
_UNREADABLE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError)
_MALFORMED = (RuntimeError, ValueError, FileExistsError, NotADirectoryError)

Member = tuple[str, IO[bytes]]


def is_archive(location: str) -> bool:
    return location.lower().endswith(SUFFIXES)


def pack(files: Mapping[str, Path], target: Path, name: str) -> None:
    """The format follows from `name`. With no times or owners, the same files give the same archive."""
    with target.open("xb") as output:
        (_pack_zip if name.lower().endswith(".zip") else _pack_tar)(files, output)
        output.flush()
        os.fsync(output.fileno())


def unpack(archive: Path, target: Path, location: str) -> None:
    """The format follows from `location`, which is also what messages name."""
    members = _zip_members if location.lower().endswith(".zip") else _tar_members
    try:
        for name, content in members(archive, Tally(location)):
            path = target / checked_name(name.removeprefix("./"))
            path.parent.mkdir(parents=True, exist_ok=True)
            with writing_to(path), path.open("xb") as file:
                shutil.copyfileobj(content, file)
    except InvalidInputError as error:
        raise InvalidInputError(error.cause, error.remedy, file=location) from error
    except (*_UNREADABLE, *_MALFORMED) as error:
        cause = "it holds one name twice" if isinstance(error, FileExistsError | NotADirectoryError) else error
        raise InvalidInputError(f"The archive cannot be read: {cause}.", _AGAIN, file=location) from error


def _pack_zip(files: Mapping[str, Path], output: IO[bytes]) -> None:
    with zipfile.ZipFile(output, "w") as archive:
        for name, path in files.items():
            entry = zipfile.ZipInfo(name)
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, (stat.S_IFREG | 0o644) << 16
            with path.open("rb") as source, archive.open(entry, "w") as member:
                shutil.copyfileobj(source, member)


def _pack_tar(files: Mapping[str, Path], output: IO[bytes]) -> None:
    with gzip.GzipFile("", "wb", 6, output, mtime=0) as stream, tarfile.open(fileobj=stream, mode="w") as archive:
        for name, path in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = path.stat().st_size
            with path.open("rb") as source:
                archive.addfile(entry, source)


def _zip_members(path: Path, tally: Tally) -> Iterator[Member]:
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        for entry in entries:
            tally.count(entry.file_size)
        for entry in entries:
            _require_plain(entry.filename, stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG))
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is not compressed with Deflate")  # Other methods are unpacked with no bound.
            with archive.open(entry) as content:
                yield entry.filename, content


class _BoundedGzip(gzip.GzipFile):
    """tarfile reads an extended header whole, whatever length it claims."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= _MOST_READ:
            raise ValueError("a header is too long")
        return super().read(size)


def _tar_members(path: Path, tally: Tally) -> Iterator[Member]:
    with _BoundedGzip(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        for entry in archive:
            tally.count(entry.size)
            _require_plain(entry.name, entry.isfile() or entry.isdir())
            if content := archive.extractfile(entry):
                yield entry.name, content


def _require_plain(name: str, plain: bool) -> None:
    if not plain:
        raise InvalidInputError(f"{name!r} is a link or a device, and an export holds only plain files.", _AGAIN)
