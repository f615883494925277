"""An engine of Holdfire's own, for machines where none is running. It leaves the host's network alone."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from holdfire.core.daemon import end, last_lines, spawn
from holdfire.core.disk import full_disk_in
from holdfire.core.errors import HoldfireError
from holdfire.core.owner import owner_of, terminate
from holdfire.core.waiting import Stop
from holdfire.engine.kernel import vacate_root_cgroup

_RUN = Path("/run/holdfire")
_OWNER = _RUN / "dockerd.owner"
_SEARCH_PATH = f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/bin:/sbin:/bin"
ADDRESS = f"unix://{_RUN}/docker.sock"

_CONFIG = {
    "hosts": [ADDRESS],
    "data-root": "/var/lib/holdfire/docker",
    "exec-root": str(_RUN / "exec"),
    "pidfile": str(_RUN / "dockerd.pid"),
    "containerd-namespace": "holdfire",
    "bridge": "none",
    "iptables": False,
    "ip6tables": False,
    "ip-forward": False,
    "ip-masq": False,
}


def find_dockerd() -> str | None:
    return shutil.which("dockerd", path=_SEARCH_PATH)


def start(dockerd: str, answers: Callable[[], bool]) -> None:
    """It stays up for later commands, until `holdfire down`."""
    _RUN.mkdir(parents=True, exist_ok=True)
    with FileLock(_RUN / "start.lock"):
        if answers():
            return
        stop()
        # A pid file that outlived a crash may name an unrelated process by now.
        for stale in (_RUN / "dockerd.pid", _RUN / "exec/containerd/containerd.pid"):
            if not _names_process(stale, "containerd"):
                stale.unlink(missing_ok=True)
        try:
            vacate_root_cgroup()
        except OSError as error:
            cause = f"Holdfire's own Docker engine cannot have cgroups in this container: {error.strerror}."
            raise HoldfireError(cause, "Start it with scripts/container, or with --privileged.") from error
        config, log = _RUN / "daemon.json", _RUN / "dockerd.log"
        config.write_text(json.dumps(_CONFIG))
        process = spawn([dockerd, "--config-file", str(config)], log, {**os.environ, "PATH": _SEARCH_PATH})
        _OWNER.write_text(owner_of(process.pid) or "")
        answered = Stop().wait_for(lambda: process.poll() is not None or answers(), timeout=90)
        if not answered or process.poll() is not None:
            end(process, grace_seconds=5)
            said = last_lines(log.read_text(errors="replace"))
            raise full_disk_in(said, str(_CONFIG["data-root"])) or HoldfireError(
                f"Holdfire's own Docker engine did not start:\n{said}",
                f"See {log}, or start a Docker engine yourself.",
            )


def stop() -> bool:
    """Whether there was an engine to stop."""
    stopped = terminate(_OWNER.read_text() if _OWNER.exists() else "", grace_seconds=30)
    if stopped:
        _OWNER.unlink()
    return stopped


def _names_process(pid_file: Path, name: str) -> bool:
    try:
        return Path(f"/proc/{int(pid_file.read_text())}/comm").read_text().strip() == name
    except (OSError, ValueError):
        return False
