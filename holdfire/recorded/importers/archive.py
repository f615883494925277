"""The JSON members of a ZIP archive, unpacked in memory. Python reads zstd members itself only from 3.14."""

import io
import struct
import zipfile
import zlib
from pathlib import Path
from typing import Any

import zstandard

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import MAX_BYTES, MEBIBYTE
from holdfire.core.text import one_line
from holdfire.recorded.importers.files import LogFiles, one_value

_ZSTD = 93
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_DAMAGE = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error, zlib.error)


class Archive:
    def __init__(self, content: bytes, files: LogFiles) -> None:
        self._content, self._files = memoryview(content), files
        files.refuse_too_many(content.count(b"PK\x01\x02"))  # Before the directory is parsed, which is slow.
        try:
            listed = zipfile.ZipFile(io.BytesIO(content)).infolist()
        except _DAMAGE as error:
            raise self._damaged(str(error)) from error
        self.members = {member.filename: member for member in listed}
        """A name repeats after a retry, and the last one counts."""
        for member in self.members.values():
            if member.file_size > MAX_BYTES:
                cause = f"{member.filename[:100]} unpacks to more than {MAX_BYTES // MEBIBYTE} MiB."
                raise files.error(cause, "Leave that attempt out of the log.")
        # Members can share their bytes, so what they read counts as well as what they give.
        files.spend(sum(max(member.file_size, member.compress_size) for member in self.members.values()))

    def json(self, name: str) -> Any:
        member = self.members[name]
        try:
            content = self._unpacked(member)
        except (*_DAMAGE, zstandard.ZstdError) as error:
            raise self._damaged(f"{name[:100]}: {error}") from error
        if len(content) != member.file_size or zlib.crc32(content) != member.CRC:
            raise self._damaged(f"{name[:100]} does not have its stated size and checksum")
        return one_value(content, Path(f"{self._files.path}!{one_line(name, 100)}"))

    def _unpacked(self, member: zipfile.ZipInfo) -> bytes:
        """Never more than one byte past the stated size, whatever the data would expand to."""
        magic, name_length, extra_length = _LOCAL_HEADER.unpack_from(self._content, member.header_offset)
        if magic != b"PK\x03\x04" or member.flag_bits & 1:
            raise ValueError("it is encrypted, or not where the directory says")
        start = member.header_offset + _LOCAL_HEADER.size + name_length + extra_length
        packed, most = self._content[start : start + member.compress_size], member.file_size + 1
        if member.compress_type == _ZSTD:
            return zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True).read(most)
        if member.compress_type == zipfile.ZIP_DEFLATED:
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
        if member.compress_type == zipfile.ZIP_STORED:
            return bytes(packed[:most])
        raise ValueError(f"compression method {member.compress_type} is neither zstd nor deflate")

    def _damaged(self, why: str) -> InvalidInputError:
        return self._files.error(f"The archive cannot be read: {why}.", "Copy it again once its run has ended.")
