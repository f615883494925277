"""Reading a paper: a PDF, a Markdown or text file, or an arXiv id. No address but arXiv's is ever fetched."""

import hashlib
import os
import re
import time
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPException
from pathlib import Path
from typing import IO, Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from holdfire import __version__
from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.proxies import http_proxy_for
from holdfire.core.reading.source import decode, read_bytes
from holdfire.core.text import counted, one_line, printable

MOST_BYTES = 30 << 20
MOST_CHARACTERS = 300_000

_SMALLER = "Give only the pages with the claim and its data."
_REFERENCE = re.compile(
    r"(?:arxiv:\s*|(?:https?://)?(?:www\.|export\.)?arxiv\.org/(?:abs|pdf)/)?"
    r"((?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?)(?:\.pdf)?/?",
    re.IGNORECASE | re.ASCII,
)
_ARXIV = "https://arxiv.org"
_SECONDS = 120
_INSTEAD = "Download the PDF yourself, and give its path."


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


def arxiv_id(written: str) -> str | None:
    return found[1] if (found := _REFERENCE.fullmatch(written.strip())) else None


class _SameOrigin(HTTPRedirectHandler):
    max_redirections = 3

    def redirect_request(
        self, request: Request, reply: IO[bytes], code: int, message: str, headers: Message, target: str
    ) -> Request | None:
        if urlsplit(target)[:2] != urlsplit(request.full_url)[:2]:
            raise HoldfireError(f"{request.full_url} redirects to another site: {one_line(target, 200)}", _INSTEAD)
        return Request(target, headers=request.headers)


def fetch(paper: str, most_bytes: int) -> bytes:
    """Stops soon after `most_bytes`."""
    url = f"{(os.environ.get('HOLDFIRE_ARXIV_URL') or _ARXIV).rstrip('/')}/pdf/{paper}"
    try:
        request = Request(url, headers={"User-Agent": f"holdfire/{__version__}"})
        with build_opener(_SameOrigin, ProxyHandler(http_proxy_for(url))).open(request, timeout=_SECONDS / 4) as reply:
            return _body(reply, most_bytes)
    except HTTPError as error:
        if error.code == 404:
            raise InvalidInputError(f"arXiv has no paper {paper}.", "Check the id.") from error
        raise HoldfireError(f"{url} answered with {error.code}.", f"Try again later. Or: {_INSTEAD}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise HoldfireError(f"{url} cannot be fetched: {getattr(error, 'reason', error)}", _INSTEAD) from error


def _body(reply: Any, most_bytes: int) -> bytes:
    content, deadline = bytearray(), time.monotonic() + _SECONDS
    while len(content) <= most_bytes and (chunk := reply.read1(1 << 16)):
        content += chunk
        if time.monotonic() > deadline:
            raise TimeoutError(f"it took more than {_SECONDS} s")
    return bytes(content)
