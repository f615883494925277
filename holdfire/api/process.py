"""Runs the evaluate flow for a Python caller, whose process is not ours to change.

`launch` sets signal handlers and environment variables, and must run before Prefect is imported. So outside a flow it
runs in a child process, which also makes `evaluate` safe in any thread and beside a running event loop.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO

from holdfire.core.daemon import last_lines
from holdfire.core.disk import full_disk_behind
from holdfire.core.errors import HoldfireError, StoppedError
from holdfire.core.memory import collect_garbage_seldom
from holdfire.runs.request import RunRequest


def run_request(request: RunRequest) -> Path:
    """Returns the run's folder."""
    if _inside_prefect():
        from holdfire.flows.evaluate import evaluate

        return Path(evaluate(**dict(request)).directory)
    return _in_child_process(request)


def _inside_prefect() -> bool:
    if "prefect" not in sys.modules:
        return False
    from prefect.context import FlowRunContext, TaskRunContext

    return bool(FlowRunContext.get() or TaskRunContext.get())


def _file_in_memory() -> IO[bytes]:
    """It may have to say that the disk is full."""
    return os.fdopen(os.memfd_create("holdfire"), "w+b") if sys.platform == "linux" else tempfile.TemporaryFile()


def _in_child_process(request: RunRequest) -> Path:
    with _file_in_memory() as reply, _file_in_memory() as log:
        command = [sys.executable, "-P", "-m", "holdfire.api.process", str(reply.fileno())]
        # In a session of its own, the child hears of Ctrl-C once: when its input closes.
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, pass_fds=[reply.fileno()], start_new_session=True
        )
        assert child.stdin is not None
        try:
            with child.stdin:
                child.stdin.write(f"{request.model_dump_json()}\n".encode())
                child.stdin.flush()
                child.wait()
        finally:
            child.wait()  # It removes its containers and writes the reports.
        reply.seek(0)
        log.seek(0)
        answer, said = reply.read(), log.read().decode(errors="replace")
    if not answer:
        raise HoldfireError(f"The run's process ended with code {child.returncode}.", last_lines(said, 20))
    if request.keep:
        print(said, end="", file=sys.stderr)  # How to reach the cluster.
    outcome: Path | BaseException = pickle.loads(answer)
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _stop_with_caller() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _run(request: RunRequest) -> Path:
    from holdfire.flows.launch import launch_run
    from holdfire.runs.resolved import resolve
    from holdfire.trials.trial import Progress

    run = launch_run(resolve(request), Progress())
    for line in run.directions:
        print(line, file=sys.stderr)
    return run.store.directory


def main() -> None:
    """The child. Usage: python -m holdfire.api.process REPLY_FD.

    The request is the first line of standard input. When that input closes, the caller has been interrupted or has
    died, and the run stops. The reply is the run's folder or an error, pickled.
    """
    collect_garbage_seldom()
    request = RunRequest.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_stop_with_caller, daemon=True).start()
    outcome: Path | Exception
    try:
        outcome = _run(request)
    except HoldfireError as error:
        # Pickle would call a constructor of some other shape wrongly.
        is_portable = type(error).__module__ == HoldfireError.__module__
        outcome = error if is_portable else HoldfireError(error.cause, error.remedy)
    except OSError as error:
        outcome = full_disk_behind(error) or error
    except KeyboardInterrupt:
        outcome = StoppedError()
    with os.fdopen(int(sys.argv[1]), "wb") as reply:
        pickle.dump(outcome, reply)
    os._exit(0)  # Prefect's exit hooks wait for minutes on a server that has gone.


if __name__ == "__main__":
    main()
