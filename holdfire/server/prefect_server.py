"""Which Prefect server a command uses, and starting Holdfire's own on loopback. Importing this is cheap."""

import os
import secrets
import socket
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from holdfire.core.daemon import end, last_lines, spawn
from holdfire.core.disk import full_disk_in, full_disk_on_trying, writing_to
from holdfire.core.errors import DiskFullError, HoldfireError
from holdfire.core.files import draft_beside, write_atomically
from holdfire.core.proxies import route_libraries, tidy_proxies
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.server.state import ServerState

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
# By default the server writes task events one at a time, and falls a minute behind.
_KEEPING_UP = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    # Keeping each event as well, for the UI's event feed, takes more time than all the rest.
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
}
_UNUSED_SERVICES = ("CANCELLATION_CLEANUP", "FOREMAN", "LATE_RUNS", "PAUSE_EXPIRATIONS", "SCHEDULER", "TRIGGERS")
_BARE = {
    **{f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false" for service in _UNUSED_SERVICES},
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # Or it imports every integration all the same.
}
_START_SECONDS = 240
_LEAST_FREE_BYTES = 4 << 20
"""SQLite gives back what a failed write took, so a disk that was too full for it may have this much free."""


@dataclass(frozen=True)
class Server:
    """On loopback."""

    port: int
    credentials: str

    @property
    def api_url(self) -> str:
        return f"http://127.0.0.1:{self.port}/api"

    def await_ready(self, stop: Stop) -> None:
        if not stop.wait_for(self.is_healthy, _START_SECONDS):
            raise HoldfireError("The Prefect server of `holdfire up` does not answer.", "Run `holdfire down`.")

    def is_healthy(self) -> bool:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=2)) as connection:
            try:
                connection.request("GET", "/api/health")
                return connection.getresponse().status == 200
            except (OSError, HTTPException):
                return False


@dataclass(frozen=True)
class OwnServer(Server):
    """A child of this process."""

    process: subprocess.Popen[bytes]
    log: Path
    database: Path
    blank_copy: Path | None
    """Where to keep a copy of the new database, so that other homes need not run its migrations."""
    migrating: FileLock

    def await_ready(self, stop: Stop) -> None:
        answered = stop.wait_for(lambda: self.process.poll() is not None or self.is_healthy(), _START_SECONDS)
        if not answered or self.process.poll() is not None:
            said = self.log.read_text(errors="replace")
            if full := full_disk_in(said, self.database) or full_disk_of_server(self.database.parent):
                raise full
            raise HoldfireError(
                f"Holdfire's Prefect server did not start:\n{last_lines(said)}",
                f"If its database is damaged, delete {self.database.parent}. No result is stored there.",
            )
        if self.blank_copy and not self.blank_copy.exists():
            _copy_database(self.database, self.blank_copy)
        self.migrating.release()


def full_disk_of_server(folder: Path) -> DiskFullError | None:
    return full_disk_on_trying(folder, _LEAST_FREE_BYTES)


def without_prefect_settings() -> dict[str, str]:
    """The user's settings describe another server."""
    return {**{name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}, **NO_TELEMETRY}


@contextmanager
def own_server(folder: Path, cache: Path, standing: tuple[socket.socket, str] | None = None) -> Iterator[OwnServer]:
    """Starts it and returns at once. `await_ready` waits for it.

    With `standing`, a listening socket and credentials, it has a UI and runs schedules.
    """
    folder.mkdir(parents=True, exist_ok=True)
    database, blank = folder / "prefect.db", cache / f"prefect-{version('prefect')}.db"
    migrating = FileLock(folder / "start.lock")
    with migrating.acquire(), standing[0].dup() if standing else socket.create_server(("127.0.0.1", 0)) as listener:
        is_new = not database.exists()
        if is_new and blank.exists():
            with writing_to(database):
                write_atomically(database, [blank.read_bytes()])
        port, log = listener.getsockname()[1], folder / "server.log"
        credentials = standing[1] if standing else f"holdfire:{secrets.token_urlsafe(24)}"
        environment = {
            **without_prefect_settings(),
            **_KEEPING_UP,
            **(_with_ui(folder) if standing else _BARE),
            "PREFECT_HOME": str(folder),
            "PREFECT_SERVER_API_AUTH_STRING": credentials,
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port}",
        }
        command = [sys.executable, "-P", "-m", "holdfire.server.server_process", str(listener.fileno())]
        process = spawn(command, log, environment, [listener.fileno()])
        listener.close()
        try:
            yield OwnServer(port, credentials, process, log, database, blank if is_new else None, migrating)
        finally:
            end(process, grace_seconds=5 if standing else 1.5)
            if is_new and migrating.is_locked:  # It never answered, and a migration that broke off cannot be taken up.
                for part in folder.glob(f"{database.name}*"):
                    part.unlink(missing_ok=True)


def _with_ui(folder: Path) -> dict[str, str]:
    return {
        "PREFECT_SERVER_UI_API_URL": "/api",  # Relative, so that the UI works through an SSH tunnel.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),  # The package's own folder may be read-only.
    }


def _copy_database(source: Path, target: Path) -> None:
    with suppress(OSError, sqlite3.Error), draft_beside(target) as partial:  # It only saves time.
        target.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(partial)) as copy:
            original.backup(copy)
        partial.rename(target)


def server_for_command() -> AbstractContextManager[Server | None]:
    """None if the user names a server. Call this before Prefect is imported: it reads its settings only once."""
    os.environ.update(NO_TELEMETRY)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    tidy_proxies()
    if address := os.environ.get("PREFECT_API_URL"):
        with suppress(ValueError):  # Prefect says what is wrong with the address.
            route_libraries(address)
        return nullcontext()
    settings = Settings()
    if state := ServerState.running_in(settings.home):
        os.environ.setdefault("HOLDFIRE_REPORTS_URL", state.reports_url)
        return nullcontext(Server(state.port, state.credentials))
    return own_server(settings.home / "prefect", settings.cache)
