"""The Prefect worker of `holdfire up`. Usage: python -m holdfire.server.worker_process."""

import os
import runpy
import signal
import sys
import threading
import time

from holdfire.core.daemon import end_with_parent
from holdfire.core.logs import best_effort, log_to
from holdfire.core.settings import Settings
from holdfire.server.state import POOL

_SWEEP_SECONDS = 10


def _sweep() -> None:
    while True:
        time.sleep(_SWEEP_SECONDS)
        with best_effort("sweep flow runs"):  # The server may be starting again.
            from prefect.client.orchestration import get_client

            from holdfire.server.flow_startup import close_abandoned

            with get_client(sync_client=True) as client:
                close_abandoned(client)


def main() -> None:
    end_with_parent()
    log_to(Settings().home)
    # A worker stops by sending itself SIGINT, which a shell's `&` leaves ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["PREFECT_WORKER_QUERY_SECONDS"] = "2"
    threading.Thread(target=_sweep, daemon=True).start()
    sys.argv = ["prefect", "--no-prompt", "worker", "start", "--pool", POOL, "--type", "process"]
    runpy.run_module("prefect", run_name="__main__")


if __name__ == "__main__":
    main()
