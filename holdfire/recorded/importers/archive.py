"""The JSON members of a ZIP archive, unpacked in memory."""

import io
import struct
import sys
import zlib
from pathlib import Path
from typing import Any

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import MAX_BYTES, MEBIBYTE
from holdfire.core.text import one_line
from holdfire.recorded.importers.files import LogFiles, one_value

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_DAMAGE = (zipfile.BadZipFile, EOFError, NotImplementedError, ValueError, OverflowError, struct.error, zlib.error)


class Archive:
    """An open ZIP archive of a log."""

    def __init__(self, content: bytes, files: LogFiles) -> None:
        self._files = files
        files.refuse_too_many(content.count(b"PK\x01\x02"))  # Before the directory is parsed, which is slow.
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _DAMAGE as error:
            raise self._damaged(str(error)) from error
        self.members: dict[str, list[zipfile.ZipInfo]] = {}
        """A name repeats when a sample is run or written again."""
        for member in self._zip.infolist():
            self.members.setdefault(member.filename, []).append(member)
            if member.file_size > MAX_BYTES:
                cause = f"{member.filename[:100]} unpacks to more than {MAX_BYTES // MEBIBYTE} MiB."
                raise files.error(cause, "Leave that attempt out of the log.")
        # Members can share their bytes, so what they read counts as well as what they give.
        files.spend(sum(max(member.file_size, member.compress_size) for member in self._zip.infolist()))

    def json(self, name: str) -> Any:
        return self._json(self.members[name][-1])

    def versions(self, name: str) -> list[Any]:
        return [self._json(member) for member in self.members[name]]

    def _json(self, member: zipfile.ZipInfo) -> Any:
        try:
            content = self._unpacked(member)
        except (*_DAMAGE, ZstdError) as error:
            raise self._damaged(f"{member.filename[:100]}: {str(error) or 'it is cut short'}") from error
        return one_value(content, Path(f"{self._files.path}!{one_line(member.filename, 100)}"))

    def _unpacked(self, member: zipfile.ZipInfo) -> bytes:
        """zipfile reads one zstd frame of a member. Inspect begins a second only past MAX_BYTES."""
        if member.flag_bits & 1:
            raise ValueError("it is encrypted")
        if member.compress_type not in _METHODS:
            raise ValueError(f"compression method {member.compress_type} is neither zstd nor deflate")
        with self._zip.open(member) as file:
            # In small pieces: zipfile cuts to the stated size only after it has unpacked what was asked for.
            content = b"".join(iter(lambda: file.read(4096), b""))
        if len(content) != member.file_size:
            raise ValueError("it does not have its stated size")
        return content

    def _damaged(self, why: str) -> InvalidInputError:
        return self._files.error(f"The archive cannot be read: {why}.", "Copy it again once its run has ended.")
