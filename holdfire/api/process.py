"""Runs the evaluate flow for a Python caller, whose process is not ours to change.

`launch` sets signal handlers and environment variables, and must run before Prefect is imported. So outside a flow it
runs in a child process, which also makes `evaluate` safe in any thread and beside a running event loop.
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from holdfire.core.daemon import last_lines
from holdfire.core.errors import HoldfireError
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


def _in_child_process(request: RunRequest) -> Path:
    with tempfile.TemporaryFile() as reply, tempfile.TemporaryFile() as log:
        command = [sys.executable, "-P", "-m", "holdfire.api.child", str(reply.fileno())]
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
