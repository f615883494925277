"""The files of one log: read within limits, never outside the log's folder, and hashed."""

import hashlib
import os
from pathlib import Path
from typing import Any

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.json_reader import parse_json
from holdfire.core.reading.source import MEBIBYTE, decode, read_bytes
from holdfire.core.text import one_line

MAX_FILES = 100_000
MAX_TOTAL_BYTES = 1024 * MEBIBYTE
"""Of a folder's files, or of an archive's members once unpacked."""


class LogFiles:
    """Reads the files of one log, counting them against the limits and hashing them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._hashes: list[str] = []
        self._spent = 0

    @property
    def sha256(self) -> str:
        """A single file's own hash; for several, the hash of theirs, one a line, in the order of reading."""
        if len(self._hashes) == 1:
            return self._hashes[0]
        return hashlib.sha256("".join(f"{digest}\n" for digest in self._hashes).encode()).hexdigest()

    def content(self, path: Path) -> bytes:
        self.refuse_too_many(len(self._hashes) + 1)
        content = read_bytes(path)
        self.spend(len(content))
        self._hashes.append(hashlib.sha256(content).hexdigest())
        return content

    def json(self, path: Path) -> Any:
        return one_value(self.content(path), path)

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > MAX_TOTAL_BYTES:
            raise self.error(f"The log unpacks to more than {MAX_TOTAL_BYTES // MEBIBYTE:,} MiB.", "Split it.")

    def refuse_too_many(self, files: int) -> None:
        if files > MAX_FILES:
            raise self.error(f"The log has more than {MAX_FILES:,} files.", "Split it.")

    def error(self, cause: str, remedy: str, file: Path | None = None) -> InvalidInputError:
        return InvalidInputError(one_line(cause), remedy, file=file or self.path)

    def unknown_version(self, what: str, found: Any, known: str, file: Path | None = None) -> InvalidInputError:
        remedy = f"This Holdfire reads {known}. Write the log in that version, or use a newer Holdfire."
        return self.error(f"{what} version {str(found)[:60]} is not known.", remedy, file)


def one_value(content: bytes, path: Path) -> Any:
    values = [value for value, _ in parse_json(decode(content, path), path, tolerant=True)]
    if len(values) != 1:
        raise InvalidInputError("This is not one JSON document.", "Restore the file from a copy.", file=path)
    return values[0]


def file_within(folder: Path, reference: str) -> Path | None:
    """None unless it is an ordinary file under `folder`. Agents write these references, and can plant links."""
    try:
        target = Path(os.path.realpath(folder / reference))
        return target if target.is_relative_to(os.path.realpath(folder)) and target.is_file() else None
    except (OSError, ValueError):
        return None
