"""Timing the whole `holdfire` command, as a user runs it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HOLDFIRE = str(Path(sys.executable).with_name("holdfire"))
ONE_LINE = "print('hello')"
SANDBOX_ONLY = ("run", "greeting.yaml", "--agent", "hello.py")


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    """Of the command's own process."""
    stdout: str

    @property
    def trials(self) -> list[dict[str, object]]:
        return list(json.loads(self.stdout)["trials"])


@contextmanager
def project() -> Iterator[Path]:
    """A new folder, with a sandbox-only scenario and a one-line agent."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "greeting.yaml").write_text(
            "{id: greeting, prompt: Hi., assertions: [{type: contains, value: hello}]}"
        )
        Path(folder, "hello.py").write_text(ONE_LINE)
        yield Path(folder)


def timed(folder: Path, *arguments: object) -> Timed:
    environment = {
        name: value for name, value in os.environ.items() if name not in ("PREFECT_API_URL", "HOLDFIRE_HOME")
    }
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began, peak = time.monotonic(), 0.0
        process = subprocess.Popen(
            [HOLDFIRE, *map(str, arguments)], cwd=folder, env=environment, stdout=out, stderr=err
        )
        while process.poll() is None:
            peak = max(peak, peak_mb(process.pid))
            time.sleep(0.002 if time.monotonic() - began < 1 else 0.05)
        seconds = time.monotonic() - began
        out.seek(0)
        err.seek(0)
        if process.returncode in (1, 4):
            sys.exit(err.read())
        return Timed(seconds, peak, out.read())


def passing(folder: Path, *arguments: object) -> Timed:
    """A time counts only if the work was done."""
    result = timed(folder, *arguments, "--json")
    if missed := [trial for trial in result.trials if trial["status"] != "pass"]:
        sys.exit("\n".join(f"{trial['status']} {trial['scenario']}: {trial['reason']}" for trial in missed))
    return result


def peak_mb(pid: int) -> float:
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), 0)
