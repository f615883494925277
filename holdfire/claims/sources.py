"""Reading a paper: a PDF, a Markdown or text file, or an arXiv id."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from holdfire.claims.arxiv import arxiv_id, fetch
from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.decoding import decode, read_bytes
from holdfire.core.text import counted, printable

MOST_BYTES = 30 << 20
MOST_CHARACTERS = 300_000

_SMALLER = "Give only the pages with the claim and its data."


@dataclass(frozen=True)
class Paper:
    """A paper's text, where it came from, and notes on any parts that could not be read."""

    origin: str
    sha256: str
    """Of the bytes that were read."""
    text: str
    gaps: tuple[str, ...] = ()


def read_paper(written: str) -> Paper:
    path = Path(os.path.expanduser(written))  # noqa: PTH111  # Path raises for an unknown user.
    if os.path.lexists(path):
        if path.is_file() and path.stat().st_size > MOST_BYTES:
            raise _too_large(written)
        return _paper(read_bytes(path, MOST_BYTES), printable(written), path.suffix.lower() == ".pdf")
    if paper := arxiv_id(written):
        return _paper(fetch(paper, MOST_BYTES), f"arXiv:{paper}", must_be_pdf=True)
    raise InvalidInputError(
        "There is no such file, and this is not an arXiv id.",
        "Give a PDF, Markdown or text file, or an id such as 2401.01234. Other addresses are not fetched.",
        file=written,
    )


def _paper(content: bytes, origin: str, must_be_pdf: bool) -> Paper:
    if len(content) > MOST_BYTES:
        raise _too_large(origin)
    gaps: tuple[str, ...] = ()
    if content.startswith(b"%PDF-") or (must_be_pdf and b"%PDF-" in content[:1024]):
        from holdfire.claims.pdf import pages_of  # Importing pypdf takes a tenth of a second.

        pages = pages_of(content, origin, MOST_CHARACTERS)
        text, blank = "\n\n".join(pages), sum(not page.strip() for page in pages)
        gaps = (f"{counted(blank, 'page')} of {len(pages)} had no text to read.",) * bool(blank)
    elif must_be_pdf:
        raise InvalidInputError("This is not a PDF.", "It may be an error page. Download it again.", file=origin)
    else:
        text = decode(content, Path(origin))
    if not text.strip():
        raise InvalidInputError("The file is empty.", "Check that it was saved.", file=origin)
    if len(text) > MOST_CHARACTERS:
        raise InvalidInputError(f"The text is too long: over {MOST_CHARACTERS:,} characters.", _SMALLER, file=origin)
    return Paper(origin, hashlib.sha256(content).hexdigest(), text, gaps)


def _too_large(origin: str) -> InvalidInputError:
    return InvalidInputError(f"The file is too large: over {MOST_BYTES >> 20} MiB.", _SMALLER, file=origin)
