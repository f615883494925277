"""The text of a PDF, or the reason that there is none."""

import io
import logging

from pypdf import PdfReader

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import one_line

MOST_PAGES = 200
_FEWEST_CHARACTERS = 40

# pypdf logs every flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())
logging.getLogger("pypdf").propagate = False


def pages_of(content: bytes, name: str, most_characters: int) -> list[str]:
    """Stops at the first page past `most_characters`."""
    if b"%%EOF" not in content.rstrip(b"\0 \r\n")[-2048:]:
        raise InvalidInputError("The PDF is truncated: its end is missing.", "Download or copy it again.", file=name)
    try:
        pages = _read(PdfReader(io.BytesIO(content)), name, most_characters)
    except InvalidInputError:
        raise
    except Exception as error:  # A malformed file can make pypdf raise nearly anything.
        cause = f"The PDF is damaged: {one_line(str(error) or type(error).__name__, 160)}."
        raise InvalidInputError(cause, "Get a new copy, or give its text as a .txt file.", file=name) from error
    if sum(len(page.strip()) for page in pages) < _FEWEST_CHARACTERS:
        raise InvalidInputError(
            "The PDF has no text layer, so it is probably scanned.",
            "Run it through OCR first, with ocrmypdf for instance.",
            file=name,
        )
    return pages


def _read(reader: PdfReader, name: str, most_characters: int) -> list[str]:
    # Many papers are locked only against editing, and open with the empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise InvalidInputError(
            "The PDF is encrypted, and needs a password.", "Save a copy without one: qpdf --decrypt.", file=name
        )
    if len(reader.pages) > MOST_PAGES:
        cause = f"The PDF is too large: {len(reader.pages):,} pages, and the limit is {MOST_PAGES}."
        raise InvalidInputError(cause, "Give only the pages with the claim and its data.", file=name)
    pages: list[str] = []
    for page in reader.pages:
        pages.append(page.extract_text().replace("\0", "").encode(errors="replace").decode())
        if sum(map(len, pages)) > most_characters:
            break
    return pages
