"""Reading a container's output under a deadline and a size limit."""

import selectors
import socket
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from holdfire.core.waiting import Stop
from holdfire.sandbox.spec import Ending

_FRAME_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1
_LAUNCHED = b"\x01"
_STOP_CHECK_SECONDS = 0.1
_LAUNCH_SECONDS = 60


@dataclass
class Output:
    """A container's standard output and error, split out of Docker's one framed stream."""

    limit: int
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    launched_at: float | None = None
    """When the launcher handed over to the agent. The deadline counts from here."""
    stdout_times: list[tuple[float, int]] = field(default_factory=list)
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
