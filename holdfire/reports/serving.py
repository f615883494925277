"""Serves a home's reports on loopback, because a page in the Prefect UI cannot link to a file."""

import hmac
import socket
from pathlib import Path

from aiohttp import web

_PRIVATE = ("up", "prefect")
_REPORTS = (".html", ".json", ".md", ".xml", ".csv", ".sarif")
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache"}


def serve_reports(listener: socket.socket, home: Path, token: str) -> None:
    """Only under /TOKEN/, which other users of the machine and other web pages cannot guess."""
    home = home.resolve()

    async def handle(request: web.Request) -> web.StreamResponse:
        path = _report(home, request.match_info["path"])
        given = request.match_info["token"].encode(errors="replace")
        if path is None or not hmac.compare_digest(given, token.encode()):
            raise web.HTTPNotFound
        return web.FileResponse(path, headers=_HEADERS)

    app = web.Application()
    app.router.add_get("/{token}/{path:.+}", handle)
    web.run_app(app, sock=listener, handle_signals=False, print=None, access_log=None)


def _report(home: Path, written: str) -> Path | None:
    try:
        path = (home / written).resolve()
        is_public = path.is_file() and path.relative_to(home).parts[0] not in _PRIVATE
    except (OSError, ValueError):
        return None
    return path if is_public and path.suffix in _REPORTS else None
