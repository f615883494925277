"""The viewer's routes. They are the paths of the files in the home, so one link serves on disk and here."""

import asyncio
import hmac
import socket
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path

from aiohttp import web

from holdfire.core.errors import HoldfireError
from holdfire.viewer import pages
from holdfire.viewer.catalogue import Catalogue, MissingError

_PRIVATE = ("up", "prefect")
_REPORTS = (".html", ".json", ".md", ".xml", ".csv", ".sarif")
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache"}
_NOT_HERE = "There is nothing here. Use the whole address that `holdfire view` or `holdfire up` printed."

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def serve(listener: socket.socket, catalogue: Catalogue, token: str) -> None:
    """Only under /TOKEN/, which other users of the machine and other web pages cannot guess."""

    @web.middleware
    async def guarded(request: web.Request, handler: _Handler) -> web.StreamResponse:
        given = request.path.split("/")[1].encode(errors="replace")
        if not hmac.compare_digest(given, token.encode()):
            raise web.HTTPNotFound(text=_NOT_HERE)
        return await handler(request)

    def page(make: Callable[[web.Request], str | None], whole: bool = True, made: str = "text/html") -> _Handler:
        async def handle(request: web.Request) -> web.Response:
            try:
                text, status, kind = await asyncio.to_thread(make, request), 200, made
            except HoldfireError as error:
                said, status = f"{error.cause} {error.remedy}".strip(), 404 if isinstance(error, MissingError) else 409
                text, kind = (pages.problem_page(said, f"/{token}"), "text/html") if whole else (said, "text/plain")
            if text is None:
                return web.Response(status=204, headers=_HEADERS)
            body = text.encode(errors="replace")
            return web.Response(body=body, status=status, content_type=kind, charset="utf-8", headers=_HEADERS)

        return handle

    def story(request: web.Request) -> str:
        scenario, agent, repeat = (request.query.get(key, "") for key in ("scenario", "agent", "repeat"))
        number = int(repeat) if repeat.isdecimal() and len(repeat) < 10 else 0
        return pages.story(catalogue, request.match_info["run"], scenario, agent, number, "promoted" in request.query)

    def elsewhere(request: web.Request) -> str:
        return pages.elsewhere(catalogue, request.match_info["run"], request.query.get("scenario", ""))

    async def to_the_list(_: web.Request) -> web.StreamResponse:
        raise web.HTTPFound(f"/{token}/index.html")

    async def stored_file(request: web.Request) -> web.StreamResponse:
        if (path := _report(home, request.match_info["path"])) is None:
            raise web.HTTPNotFound(text=_NOT_HERE)
        return web.FileResponse(path, headers=_HEADERS)

    home = catalogue.home
    routes: dict[str, _Handler] = {
        "": to_the_list,
        "/": to_the_list,
        "/index.html": page(lambda it: pages.runs_page(catalogue, it.query.get("since"))),
        "/runs/{run}/report.html": page(
            lambda it: pages.run_page(catalogue, it.match_info["run"], it.query.get("since"))
        ),
        "/runs/{run}/story": page(story, whole=False),
        "/runs/{run}/elsewhere": page(elsewhere, whole=False, made="application/json"),
        "/nights/{night}/report.html": page(lambda it: pages.night_page(home, it.match_info["night"])),
        "/history/index.html": page(lambda _: pages.history_page(home)),
        "/{path:.+}": stored_file,
    }
    app = web.Application(middlewares=[guarded])
    app.add_routes(web.get(f"/{token}{path}", handler) for path, handler in routes.items())
    is_main = threading.current_thread() is threading.main_thread()
    web.run_app(app, sock=listener, handle_signals=is_main, print=None, access_log=None, shutdown_timeout=1)


def _report(home: Path, written: str) -> Path | None:
    try:
        path = (home / written).resolve()
        is_public = path.is_file() and path.relative_to(home.resolve()).parts[0] not in _PRIVATE
    except (OSError, ValueError):
        return None
    return path if is_public and path.suffix in _REPORTS else None
