"""From bytes as editors and shells save them, to text."""

import codecs
from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import MAX_BYTES, MEBIBYTE

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark it starts with.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    encoding = _encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, errors="replace").count("\n") + 1
        cause = f"The file is not valid {encoding.upper()}."
        raise InvalidInputError(cause, "Save it as UTF-8.", file=path, line=line) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InvalidInputError("The file holds a NUL byte.", "Give a text file, saved as UTF-8.", file=path, line=line)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of a first ASCII character.
    if len(content) % 2 == 0 and content[:2].count(0) == 1:
        return "utf-16-le" if content[0] else "utf-16-be"
    return "utf-8"
