"""From bytes as editors and shells save them, to text."""

import json
from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import MAX_BYTES, MEBIBYTE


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
