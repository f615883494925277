"""Fetching a paper by its arXiv id. No other address is ever fetched."""

import os
import re
import time
from email.message import Message
from http.client import HTTPException
from typing import IO, Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from holdfire import __version__
from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.text import one_line

_REFERENCE = re.compile(
    r"(?:arxiv:\s*|(?:https?://)?(?:www\.|export\.)?arxiv\.org/(?:abs|pdf)/)?"
    r"((?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?)(?:\.pdf)?/?",
    re.IGNORECASE | re.ASCII,
)
_ARXIV = "https://arxiv.org"
_SECONDS = 120
_INSTEAD = "Download the PDF yourself, and give its path."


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
        with build_opener(_SameOrigin).open(request, timeout=_SECONDS / 4) as reply:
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
