"""The process of one `holdfire.evaluate`. Usage: python -m holdfire.api.child REPLY_FD.

The request is the first line of standard input. When that input closes, the caller has been interrupted or has died,
and the run stops. The reply is the run's folder or an error, pickled.
"""

import os
import pickle
import signal
import sys
import threading
from pathlib import Path

from holdfire.core.errors import HoldfireError, StoppedError
from holdfire.core.memory import collect_garbage_seldom
from holdfire.flows.launch import launch
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import ResolvedRun
from holdfire.trials.progress import Progress


def _stop_with_caller() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _run(request: RunRequest) -> Path:
    active = launch(ResolvedRun.of(request), Progress())
    if active.report is None:
        raise StoppedError
    if active.backends:
        for line in active.backends.directions:
            print(line, file=sys.stderr)
    return active.store.directory


def main() -> None:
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
        outcome = error
    except KeyboardInterrupt:
        outcome = StoppedError()
    with os.fdopen(int(sys.argv[1]), "wb") as reply:
        pickle.dump(outcome, reply)
    os._exit(0)  # Prefect's exit hooks wait for minutes on a server that has gone.


if __name__ == "__main__":
    main()
