"""Starting and stopping the supervisor, and deploying a project's flows to its server."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import httpx
from filelock import FileLock

from holdfire.core.daemon import last_lines, spawn
from holdfire.core.disk import full_disk_among
from holdfire.core.errors import HoldfireError
from holdfire.core.owner import owner_of, terminate
from holdfire.core.proxies import tidy_proxies
from holdfire.core.settings import Settings
from holdfire.core.text import listed
from holdfire.core.waiting import Stop
from holdfire.provenance.liveness import is_running
from holdfire.provenance.store import list_runs
from holdfire.server.prefect_server import Server, full_disk_of_server, without_prefect_settings
from holdfire.server.state import DEPLOYMENTS, POOL, ServerState, state_folder
from holdfire.viewer.address import listen

_START_SECONDS = 300


def bring_up(port: int | None, report: Callable[[str], None]) -> ServerState:
    """Called again, it only deploys again."""
    from holdfire.cluster.images import NODE_IMAGE
    from holdfire.cluster.warm import offer_path
    from holdfire.engine.connection import connect
    from holdfire.engine.images import ensure_image
    from holdfire.sandbox.images import SANDBOX_IMAGE

    tidy_proxies()
    settings = Settings()
    home, folder = settings.home, state_folder(settings.home)
    report("connecting to Docker")
    engine = connect()
    for recipe in (SANDBOX_IMAGE, NODE_IMAGE):
        ensure_image(engine, recipe, settings.cache, report)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / "start.lock"):
        running = ServerState.running_in(home)
        if running and port not in (None, running.port):
            raise HoldfireError(f"Holdfire is already up at {running.url}.", "Run `holdfire down` first.")
        state = running or _start_supervisor(home, port)
        try:
            report("starting Prefect")
            _await(state, Server(state.port, state.credentials).is_healthy, home / "prefect/server.log")
            _await(state, lambda: _has_worker(state), folder / "worker.log")
            report("deploying the flows")
            _deploy(state, home)
            if not running:
                report("starting the cluster")
                _await(state, offer_path(home).exists, folder / "supervisor.log")
        except BaseException as error:
            full = full_disk_of_server(folder) if isinstance(error, HoldfireError) else None
            if not running:
                terminate(state.owner, grace_seconds=60)
            if full:
                raise full from error
            raise
    return state


def take_down(home: Path, force: bool) -> bool:
    """Whether anything was up."""
    if (state := ServerState.running_in(home)) is None:
        return False
    if (running := [run.name for run in list_runs(home) if is_running(run)]) and not force:
        raise HoldfireError(
            f"This is still running: {listed(running)}.", "Wait for it, or add --force and `holdfire resume` it later."
        )
    return terminate(state.owner, grace_seconds=90)


def client_environment(state: ServerState, home: Path) -> dict[str, str]:
    return {
        **without_prefect_settings(),
        "HOLDFIRE_HOME": str(home),
        "HOLDFIRE_REPORTS_URL": state.reports_url,
        "PREFECT_HOME": str(state_folder(home) / "client"),
        "PREFECT_API_URL": f"{state.url}/api",
        "PREFECT_API_AUTH_STRING": state.credentials,
    }


def _start_supervisor(home: Path, port: int | None) -> ServerState:
    """The sockets are bound here, so that a port in use is reported to the user and not to a log."""
    state = ServerState.read(home)
    viewer_port = Settings().viewer_port
    with (
        listen(port or state.port, insist=port is not None) as api,
        listen(viewer_port or state.reports_port, insist=viewer_port is not None) as reports,
    ):
        ports = {"port": api.getsockname()[1], "reports_port": reports.getsockname()[1]}
        state = state.model_copy(update=ports)
        state.write(home)
        descriptors = [api.fileno(), reports.fileno()]
        command = [sys.executable, "-P", "-m", "holdfire.server.supervisor", *map(str, descriptors)]
        process = spawn(command, state_folder(home) / "supervisor.log", client_environment(state, home), descriptors)
    state = state.model_copy(update={"owner": owner_of(process.pid) or ""})
    state.write(home)
    return state


def _await(state: ServerState, ready: Callable[[], bool], log: Path) -> None:
    def is_over() -> bool:
        if not state.is_running or ready():
            return True
        if full := full_disk_among(log.parent):  # The supervisor would try again for ever.
            raise full
        return False

    if not Stop().wait_for(is_over, _START_SECONDS, 0.2) or not state.is_running:
        log = log if state.is_running and log.exists() else log.parents[1] / "up/supervisor.log"
        raise HoldfireError(f"Holdfire did not come up:\n{last_lines(log.read_text(errors='replace'))}", f"See {log}.")


def _has_worker(state: ServerState) -> bool:
    user, _, password = state.credentials.partition(":")
    url = f"{state.url}/api/work_pools/{POOL}/workers/filter"
    try:
        reply = httpx.post(url, json={}, auth=(user, password), trust_env=False)
    except httpx.HTTPError:
        return False
    return reply.is_success and any(worker["status"] == "ONLINE" for worker in reply.json())


def _deploy(state: ServerState, home: Path) -> None:
    """The project's own prefect.yaml if it deploys Holdfire's flows. Flows run in the folder that deployed them."""
    own = Path("prefect.yaml")
    file = own if own.is_file() and b"holdfire.flows." in own.read_bytes() else DEPLOYMENTS
    command = [sys.executable, "-P", "-m", "prefect", "--no-prompt", "deploy", "--all", "--prefect-file", str(file)]
    result = subprocess.run(
        command, env=client_environment(state, home), stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if result.returncode:
        said = last_lines((result.stdout + result.stderr).decode(errors="replace"))
        raise HoldfireError(f"{file} could not be deployed:\n{said}", "Fix it, and run `holdfire up` again.")
