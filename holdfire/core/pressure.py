"""How hard this machine is pressed, by all that runs on it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_PROC = Path("/proc")
_CONTAINERS_A_POD = 2


@dataclass(frozen=True)
class Pressure:
    """One reading."""

    cores: int
    cpu_percent: float
    """The share of the last ten seconds in which work waited for a core. 0 if the kernel does not count that."""
    free_mb: int
    inotify_limit: int | None
    """None under cgroup v1, where a container takes no inotify instance."""
    inotify_taken: int
    """By containers. They are root's, whose count a user cannot read, so it is reckoned from the pods."""

    @classmethod
    def now(cls) -> Self:
        limit = int(_read("sys/fs/inotify/max_user_instances") or 0) if has_cgroup_v2() else 0
        return cls(
            cores=len(os.sched_getaffinity(0)),
            cpu_percent=_number(r"some avg10=([\d.]+)", _read("pressure/cpu")),
            free_mb=int(_number(r"MemAvailable: +(\d+)", _read("meminfo"))) >> 10,
            inotify_limit=limit or None,
            inotify_taken=_CONTAINERS_A_POD * _shims() if limit else 0,
        )


def has_cgroup_v2() -> bool:
    return Path("/sys/fs/cgroup/cgroup.controllers").exists()


def _shims() -> int:
    return sum(_read(f"{it.name}/comm") == "containerd-shim\n" for it in _PROC.iterdir() if it.name.isdigit())


def _read(name: str) -> str:
    with suppress(OSError):
        return (_PROC / name).read_text(errors="replace")
    return ""


def _number(pattern: str, text: str) -> float:
    return float(found[1]) if (found := re.search(pattern, text)) else 0
