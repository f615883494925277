"""Where CPU time goes during a long run, and how fast the machine is meanwhile.

The two tell a slower machine from a slower program.
"""

import os
import statistics
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

_PAUSE_SECONDS = 2
_ENTRIES = 30_000
_PARTS = {
    "Holdfire": "bin/holdfire",
    "Prefect's server": "holdfire.server.server_process",
    "dockerd": "dockerd",
    "API server": "kube-apiserver",
    "kubelet": "kubelet",
    "containerd": "containerd",
}
"""By the end of the first, second or fourth word of the command line."""


@dataclass
class Gauge:
    readings: dict[float, float] = field(default_factory=dict)
    """The CPU seconds of one fixed job, by the time of day. Waiting for a core does not count."""

    used: dict[float, Counter[str]] = field(default_factory=dict)
    """The CPU seconds so far of each part, and of the machine as `all`, by the time of day."""
    _processes: dict[tuple[str, str, str], float] = field(default_factory=dict)

    def read(self) -> None:
        self.used[time.time()] = self._used()
        began = time.thread_time()
        sorted({str(number): number for number in range(_ENTRIES)})
        self.readings[time.time()] = time.thread_time() - began

    def milliseconds(self, start: float, end: float) -> float:
        return 1000 * statistics.fmean(seconds for at, seconds in self.readings.items() if start <= at < end)

    def cpu_seconds(self, start: float, end: float) -> Counter[str]:
        first, last = (self.used[min(self.used, key=lambda at: abs(at - moment))] for moment in (start, end))
        return last - first

    def _used(self) -> Counter[str]:
        tick = os.sysconf("SC_CLK_TCK")
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                words = (folder / "cmdline").read_text(errors="replace").split("\0")
                named = (*words[:2], *words[3:4])
                if part := next((it for it, end in _PARTS.items() if any(word.endswith(end) for word in named)), None):
                    stat = (folder / "stat").read_text().rpartition(")")[2].split()
                    self._processes[part, folder.name, stat[19]] = (int(stat[11]) + int(stat[12])) / tick
        user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
        used = Counter({"all": (user + nice + system + irq + softirq) / tick})
        for (part, *_), seconds in self._processes.items():
            used[part] += seconds
        return used


@contextmanager
def gauged() -> Iterator[Gauge]:
    gauge, ended = Gauge(), threading.Event()

    def keep_reading() -> None:
        while not ended.wait(_PAUSE_SECONDS):
            gauge.read()

    reader = threading.Thread(target=keep_reading)
    reader.start()
    try:
        yield gauge
    finally:
        ended.set()
        reader.join()
