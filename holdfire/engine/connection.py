"""Finding a Docker engine that Holdfire can use, and its images by digest: a tag proves nothing about what ran."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import docker
from docker.context import ContextAPI
from docker.errors import DockerException, NotFound

from holdfire.core.disk import TEMPORARY, full_disk_behind, full_disk_in
from holdfire.core.errors import HoldfireError, InfrastructureError, InvalidInputError
from holdfire.engine import private

_DEFAULT_ADDRESS = "unix:///var/run/docker.sock"
_LOCAL_ENGINE = "Holdfire needs a Docker engine on this Linux machine: sandboxes reach the gateway by a Unix socket."
_IN_A_CONTAINER = "Give the same arguments to scripts/container, in Holdfire's checkout, to run it inside the engine."
_PATH = re.compile(r"(?<= )/[^\s:]+")
DIGEST = re.compile(r"(\S+@)?sha256:[0-9a-f]{64}")


@dataclass(frozen=True)
class Engine:
    """A client of a Docker engine that answered, with the engine's address and version."""

    api: docker.APIClient
    address: str
    version: str

    @property
    def is_private(self) -> bool:
        return self.address == private.ADDRESS

    @cached_property
    def data_folder(self) -> Path:
        with engine_errors("describing itself"):
            return Path(self.api.info()["DockerRootDir"])


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        full = full_disk_behind(error, f"{TEMPORARY}, or a file in the cache,")
        if isinstance(error, DockerException):
            path = _PATH.search(str(getattr(error, "explanation", error)))
            full = full or full_disk_in(str(error), "the Docker engine's data" + (f" at {path[0]}" if path else ""))
        raise full or InfrastructureError(f"The Docker engine failed while {doing}: {error}") from error


def find_running() -> Engine | None:
    """The user's engine if it answers, else Holdfire's own if that is up."""
    address = users_address()
    if not address.startswith("unix://"):
        raise HoldfireError(
            f"The Docker engine at {address} is remote. {_LOCAL_ENGINE}",
            "Unset DOCKER_HOST and DOCKER_CONTEXT, or run Holdfire on the engine's machine.",
        )
    return _open(address) or _open(private.ADDRESS)


def connect() -> Engine:
    if sys.platform != "linux":
        raise HoldfireError(_LOCAL_ENGINE, _IN_A_CONTAINER)
    engine = find_running() or _start_private()
    with engine_errors("describing itself"):
        refuse_unusable(engine.api.info())
    return engine


def refuse_unusable(info: dict[str, object]) -> None:
    if "Docker Desktop" in str(info.get("OperatingSystem")):
        raise HoldfireError(
            f"This engine is Docker Desktop, which runs containers in a virtual machine. {_LOCAL_ENGINE}",
            f"{_IN_A_CONTAINER} Or install Docker Engine, then: docker context use default",
        )
    missing = [limit for limit in ("MemoryLimit", "PidsLimit", "CpuCfsQuota") if not info.get(limit)]
    if missing:
        raise HoldfireError(
            f"This engine cannot enforce a sandbox's limits: it lacks {', '.join(missing)}.",
            "Enable the memory, pids and cpu cgroup controllers, and use an engine that runs as root.",
        )


def users_address() -> str:
    if address := os.environ.get("DOCKER_HOST"):
        return address
    try:
        address = ContextAPI.kwargs_from_context().get("base_url")
    except DockerException:
        address = None
    return str(address or _DEFAULT_ADDRESS).removeprefix("http+")


def _open(address: str) -> Engine | None:
    try:
        api = docker.APIClient(address, version="auto", timeout=120, max_pool_size=64)
        api.trust_env = False  # No proxy applies to a socket, and looking for one is much of a call's cost.
        return Engine(api, address, api.version()["Version"])
    except (DockerException, OSError):
        return None


def _start_private() -> Engine:
    socket = Path(users_address().removeprefix("unix://"))
    if os.geteuid() != 0:
        if socket.exists() and not os.access(socket, os.W_OK):
            raise HoldfireError(
                f"You may not use the Docker engine at {socket}.",
                "Join its group (sudo usermod -aG docker $USER) and log in again.",
            )
        raise HoldfireError(
            f"No Docker engine answers at {socket}.",
            "Start one (sudo systemctl start docker), or run Holdfire as root and it will start its own.",
        )
    dockerd = private.find_dockerd()
    if dockerd is None:
        raise HoldfireError(
            f"No Docker engine answers at {socket}, and dockerd is not installed.",
            "Install Docker Engine. On Debian or Ubuntu: apt-get install docker.io mmdebstrap",
        )
    private.start(dockerd, lambda: _open(private.ADDRESS) is not None)
    engine = _open(private.ADDRESS)
    if engine is None:
        raise InfrastructureError("Holdfire's own Docker engine stopped just after it started.")
    return engine


def require_digest(engine: Engine, image: str, write_as: str = "image: {}") -> str:
    """The id of a pinned image that the engine holds. `write_as` shapes the line offered in place of a tag."""
    found = inspect_image(engine, image)
    if found is None and DIGEST.fullmatch(image):
        # With the containerd image store a local build is pinned by name too, and loses the name to the next build.
        found = inspect_image(engine, image.rpartition("@")[2])
    if not DIGEST.fullmatch(image):
        pinned = (found.get("RepoDigests") or [found["Id"]])[0] if found else "NAME@sha256:DIGEST"
        first = "" if found else f"Run `docker pull {image}`, which prints the digest. "
        raise InvalidInputError(
            f"The image {image} is named by a tag, and a tag can move.",
            f"{first}Write this instead: {write_as.format(pinned)}",
        )
    if found is None:
        raise InvalidInputError(
            f"The engine at {engine.address} does not hold the image {image}.",
            f"Pull or load it there: DOCKER_HOST={engine.address} docker pull {image}",
        )
    return str(found["Id"])


def inspect_image(engine: Engine, image: str) -> dict[str, Any] | None:
    with engine_errors(f"looking up the image {image}"):
        try:
            return dict(engine.api.inspect_image(image))
        except NotFound:
            return None
