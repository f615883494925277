"""Starting and ending a background program."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path


def spawn(
    command: Sequence[str], log: Path, environment: Mapping[str, str], descriptors: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    """The program gets a session of its own, so that Ctrl-C in the terminal does not reach it."""
    with log.open("wb") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=environment,
            pass_fds=descriptors,
            cwd=log.parent,
            start_new_session=True,
        )


def end(process: subprocess.Popen[bytes], grace_seconds: float) -> None:
    """End a spawned program and its children."""
    if process.poll() is not None:
        return
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(grace_seconds)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def end_with_parent() -> None:
    """Called by a spawned program, so that it does not outlive a parent that is killed."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def last_lines(text: str, count: int = 5) -> str:
    return "\n".join(line[:400] for line in text.strip().splitlines()[-count:])
