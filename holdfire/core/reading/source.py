"""What the readers of every format share: limits, positions in the file, and text from bytes as editors save them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from holdfire.core.errors import InvalidInputError

MEBIBYTE = 2**20
MAX_BYTES = 128 * MEBIBYTE
MAX_YAML_CHARACTERS = 32 * MEBIBYTE
MAX_DEPTH = 64
MAX_ALIAS_EXPANSION = 1_000_000
"""How many values aliases may add to a file. Long text counts once for every 32 characters."""
MAX_NUMBER_LENGTH = 100

Location = Sequence[str | int]

TOO_DEEP = (f"Values are nested more than {MAX_DEPTH} levels deep.", "Flatten the data.")


def duplicate_key(key: str) -> tuple[str, str]:
    return f"The key {key[:80]!r} appears twice in one mapping.", "Keep one of the two."


def unusable_number(text: str) -> tuple[str, str]:
    return (
        f"{text[:20]} is not a finite number of at most {MAX_NUMBER_LENGTH} digits.",
        "Write null for an unknown number, or put it in quotes if it is text.",
    )


class Positions(Protocol):
    """Leads from a place in parsed data back to the file's text."""

    def line_of(self, location: Location) -> int | None:
        """The line of the deepest part of `location` that exists."""

    def as_typed(self, location: Location) -> str | None:
        """The spelling of an unquoted number or boolean, in formats where text needs no quotes."""


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InvalidInputError(
            f"The file cannot be read: {error.strerror}.", "Check the path and its permissions.", file=path
        ) from error
    if len(content) > limit:
        raise InvalidInputError(f"The file is larger than {limit / MEBIBYTE:g} MiB.", "Split it.", file=path)
    return content


def decode(content: bytes, path: Path) -> str:
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        # The offset counts in `error.object`, which lacks UTF-8's mark.
        line = error.object[: error.start].decode(encoding, errors="replace").count("\n") + 1
        cause = f"The file is not valid {encoding.removesuffix('-sig').upper()}."
        raise InvalidInputError(cause, "Save it as UTF-8.", file=path, line=line) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InvalidInputError("The file holds a NUL byte.", "Give a text file, saved as UTF-8.", file=path, line=line)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
