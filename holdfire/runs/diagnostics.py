"""Whether this machine can run trials, one requirement at a time."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from holdfire.cluster.images import NODE_IMAGE
from holdfire.cluster.node import Node
from holdfire.core.errors import HoldfireError, InfrastructureError
from holdfire.core.owner import make_scratch
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.engine import kernel
from holdfire.engine.connection import Engine, connect
from holdfire.engine.images import Report, ensure_image
from holdfire.engine.reaping import labels
from holdfire.gateway import tools
from holdfire.gateway.recorder import Recorder
from holdfire.gateway.server import serve
from holdfire.sandbox.executor import DockerExecutor
from holdfire.sandbox.images import SANDBOX_IMAGE, ensure_toolbox
from holdfire.sandbox.spec import SandboxSpec

_LEAST_FREE_BYTES = 200 << 20
_UNREACHABLE = (
    "The engine must run on this machine and see its files. A remote engine, Docker Desktop, a snap, or an engine "
    "outside the container that Holdfire runs in cannot. In the last case, share TMPDIR and HOLDFIRE_CACHE with it."
)


@dataclass(frozen=True)
class Requirement:
    """Something that a run needs, whether it is there, and the remedy."""

    name: str
    ok: bool
    detail: str
    remedy: str = ""


class _NoArguments(BaseModel):
    pass


class Examination:
    """`holdfire doctor`'s look at this machine."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._settings = Settings()
        self._resources = ExitStack()

    def run(self) -> Iterator[Requirement]:
        """Each step of the chain needs the ones before it."""
        yield _tried("home", self._home)
        chain = {"engine": self._connect, "images": self._images, "gateway": self._gateway, "cluster": self._cluster}
        with self._resources:
            for name, step in chain.items():
                yield (requirement := _tried(name, step))
                if not requirement.ok:
                    break

    def _home(self) -> str:
        home = self._settings.home
        existing = next(folder for folder in (home, *home.parents) if folder.exists())
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            raise HoldfireError(f"{home} cannot be written.", "Set HOLDFIRE_HOME to a folder of yours.")
        if (free := shutil.disk_usage(existing).free) < _LEAST_FREE_BYTES:
            raise HoldfireError(f"The disk of {home} has {free >> 20} MB free.", "Free some, or move HOLDFIRE_HOME.")
        return f"{home}, with {free >> 30} GB free"

    def _connect(self) -> str:
        self._engine: Engine = connect()
        self._scratch: Path = make_scratch()
        self._resources.callback(shutil.rmtree, self._scratch, ignore_errors=True)
        whose = "Holdfire's own" if self._engine.is_private else "yours"
        cgroups = self._engine.api.info().get("CgroupVersion", "1")
        return f"Docker {self._engine.version} at {self._engine.address} ({whose}), cgroup v{cgroups}"

    def _images(self) -> str:
        self._sandbox_image = ensure_image(self._engine, SANDBOX_IMAGE, self._settings.cache, self._report)
        self._node_image = ensure_image(self._engine, NODE_IMAGE, self._settings.cache, self._report)
        return f"sandbox {self._sandbox_image[:19]}, node {self._node_image[:19]}"

    def _gateway(self) -> str:
        toolbox = ensure_toolbox(self._engine, self._sandbox_image, self._settings.cache)
        executor, recorder = DockerExecutor(self._engine, toolbox, self._scratch, "doctor"), Recorder({})
        tool = tools.Tool("ping", "", _NoArguments, lambda _: "pong")
        spec = SandboxSpec(
            self._sandbox_image, ("curl", "-sS", "-d", "{}", tool.describe()["url"]), deadline_seconds=30
        )
        try:
            with executor.folder() as folder, serve({tools.PORT: tools.ToolService([tool], recorder)}, folder):
                said = executor.run(spec, folder, Stop()).stderr.strip()
        except InfrastructureError as error:
            said = error.cause
        if not recorder.calls():
            raise HoldfireError(f"A sandbox cannot reach the gateway: {said}", _UNREACHABLE)
        return "a sandbox with no network reached it"

    def _cluster(self) -> str:
        # The node boots without these, and then no Service answers.
        if lacking := kernel.lacking_options():
            raise HoldfireError(
                f"Linux {os.uname().release} was built without {', '.join(lacking)}, which a cluster needs.",
                "Use a distribution's own kernel. Sandbox-only scenarios run without them.",
            )
        node = Node(self._engine, self._node_image, self._scratch, shared=True)
        try:
            node.boot(labels("doctor", "node"), Stop())
        except InfrastructureError as error:
            remedy = "The node needs an engine that runs as root, and a kernel with nftables, veth and overlayfs."
            raise HoldfireError(error.cause, remedy) from error
        self._resources.callback(node.remove)
        return f"Kubernetes {node.proof.kubernetes_version} booted, and refuses host paths"


def _tried(name: str, step: Callable[[], str]) -> Requirement:
    try:
        return Requirement(name, True, step())
    except HoldfireError as error:
        return Requirement(name, False, error.cause, error.remedy)
