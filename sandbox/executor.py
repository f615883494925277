"""Runs one program in a fresh, networkless container."""

import selectors
import shutil
import socket
import struct
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from docker.errors import APIError

from holdfire.core.daemon import last_lines
from holdfire.core.disk import writing_to
from holdfire.core.errors import InfrastructureError
from holdfire.core.waiting import Stop
from holdfire.engine.connection import Engine, engine_errors, require_digest
from holdfire.engine.reaping import labels, remove_container
from holdfire.provenance.labels import ContainerProof
from holdfire.sandbox.collecting import Collector
from holdfire.sandbox.isolation import TOOLBOX, USER_ID, host_options, read_isolation
from holdfire.sandbox.spec import HOME, Ending, SandboxResult, SandboxSpec

_FRAME_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1
_LAUNCHED = b"\x01"
_STOP_CHECK_SECONDS = 0.1
_LAUNCH_SECONDS = 60
_HOSTS = b"127.0.0.1 localhost sandbox\n"


@dataclass
class Output:
    """A container's standard output and error, split out of Docker's one framed stream."""

    limit: int
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    launched_at: float | None = None
    """When the launcher handed over to the agent. The deadline counts from here."""
    stdout_times: list[tuple[float, int]] = field(default_factory=list)
    on_launch: Callable[[], None] = lambda: None
    _pending: bytearray = field(default_factory=bytearray)

    def read_until_end(self, stream: socket.socket, deadline_seconds: Callable[[], float], stop: Stop) -> Ending:
        launch_deadline = time.monotonic() + _LAUNCH_SECONDS
        selector = selectors.PollSelector()
        selector.register(stream, selectors.EVENT_READ)
        while not stop.requested:
            deadline = launch_deadline if self.launched_at is None else self.launched_at + deadline_seconds()
            left = deadline - time.monotonic()
            if left <= 0:
                return Ending.DEADLINE
            if not selector.select(min(left, _STOP_CHECK_SECONDS)):
                continue
            if not (data := stream.recv(1 << 16)):
                return Ending.EXITED
            self._take(data)
            if len(self.stdout) + len(self.stderr) > self.limit:
                return Ending.OUTPUT_LIMIT
        return Ending.STOPPED

    def text(self, stream: bytearray) -> str:
        return stream[: self.limit].decode(errors="replace")

    def _take(self, data: bytes) -> None:
        self._pending += data
        while len(self._pending) >= _FRAME_HEADER.size:
            channel, size = _FRAME_HEADER.unpack_from(self._pending)
            end = _FRAME_HEADER.size + size
            if len(self._pending) < end:
                break
            (self.stdout if channel == _STDOUT else self.stderr).extend(self._pending[_FRAME_HEADER.size : end])
            del self._pending[:end]
            if channel == _STDOUT:
                self.stdout_times.append((time.monotonic(), len(self.stdout)))
        if self.launched_at is None and _LAUNCHED in self.stderr:
            self.launched_at = time.monotonic()
            del self.stderr[: self.stderr.index(_LAUNCHED) + 1]
            self.on_launch()


@dataclass(frozen=True)
class DockerExecutor:
    """Creates a sandbox container for each spec, watches it to its end, and removes it."""

    engine: Engine
    toolbox: Path
    scratch: Path
    run_id: str

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """A folder for one sandbox. A socket named `PORT.sock` in it appears at that port of the sandbox's loopback."""
        folder = Path(tempfile.mkdtemp(prefix="", dir=self.scratch))
        folder.chmod(0o755)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def run(self, spec: SandboxSpec, folder: Path, stop: Stop) -> SandboxResult:
        stop.check()
        with engine_errors("running a sandbox"):
            places = {path: _place_of(path) for path in spec.placed}
            placed = {places[path]: content for path, content in spec.placed.items()}
            with writing_to(self.scratch):
                _fill(folder, {**spec.files, **placed, "input": spec.stdin, "hosts": _HOSTS})
            mounts = {path: folder / place for path, place in places.items() if not place.startswith("home/")}
            collector = Collector(spec.collect)
            container_id = self._create(replace(spec, command=collector.wrap(spec.command)), folder, mounts)
            try:
                return collector.unwrap(self._watch(container_id, spec, stop))
            finally:
                # The result stands even if this fails: the end of the run reaps by label.
                with suppress(InfrastructureError):
                    remove_container(self.engine, container_id)

    def _create(self, spec: SandboxSpec, folder: Path, mounts: dict[str, Path]) -> str:
        api = self.engine.api
        created = api.create_container(
            require_digest(self.engine, spec.image),
            entrypoint=[f"{TOOLBOX}/busybox", "sh", f"{TOOLBOX}/launch.sh"],
            command=list(spec.command),
            user=f"{USER_ID}:{USER_ID}",
            hostname="sandbox",
            working_dir=spec.workdir,
            environment={"HOME": HOME, "LANG": "C.UTF-8", **spec.environment},
            network_disabled=True,
            use_config_proxy=False,
            healthcheck={"test": ["NONE"]},
            labels=labels(self.run_id, "sandbox"),
            host_config=api.create_host_config(
                **host_options(spec.limits, self.toolbox, folder, mounts, spec.writable)
            ),
        )
        return str(created["Id"])

    def _watch(self, container_id: str, spec: SandboxSpec, stop: Stop) -> SandboxResult:
        api = self.engine.api
        inspected = api.inspect_container(container_id)
        proof = ContainerProof(
            image=inspected["Image"],
            container_id=container_id,
            engine_version=self.engine.version,
            isolation=read_isolation(inspected),
        )
        output = Output(limit=spec.limits.output_kb * 1024, on_launch=lambda: spec.launched(container_id))
        attached: Any = api.attach_socket(container_id, params={"stdout": 1, "stderr": 1, "stream": 1})
        with closing(attached._response):
            api.start(container_id)
            ending = output.read_until_end(attached._sock, lambda: spec.deadline_seconds + spec.grace_seconds(), stop)
        ended_at = time.monotonic()
        if ending is not Ending.EXITED:
            with suppress(APIError):  # It may have just ended by itself.
                api.kill(container_id)
        exit_code = api.wait(container_id, timeout=60)["StatusCode"]
        if output.launched_at is None:
            stop.check()
            raise InfrastructureError(f"The sandbox did not start: {last_lines(output.text(output.stderr))}")
        if ending is Ending.EXITED and exit_code != 0 and api.inspect_container(container_id)["State"]["OOMKilled"]:
            ending = Ending.MEMORY_LIMIT
        return SandboxResult(
            ending=ending,
            exit_code=exit_code if ending in (Ending.EXITED, Ending.MEMORY_LIMIT) else None,
            stdout=output.text(output.stdout),
            stderr=output.text(output.stderr),
            duration_ms=(ended_at - output.launched_at) * 1000,
            proof=proof,
            stdout_times=output.stdout_times,
        )


def _place_of(path: str) -> str:
    """Where in the trial's folder a file waits."""
    return f"home{path.removeprefix(HOME)}" if path.startswith(f"{HOME}/") else f"placed{path}"


def _fill(folder: Path, files: dict[str, bytes]) -> None:
    (folder / "home").mkdir()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for path in folder.rglob("*"):
        path.chmod(0o777 if path.is_socket() else 0o755)
