"""The process behind `holdfire up`. Usage: python -m holdfire.server.supervisor API_SOCKET_FD VIEWER_SOCKET_FD.

It holds the API's socket itself, so that clients wait, and are not refused, while a server that died starts again.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from holdfire.cluster.images import NODE_IMAGE
from holdfire.cluster.warm import offer_warm_node
from holdfire.core.daemon import end, spawn
from holdfire.core.errors import StoppedError
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.engine.connection import connect
from holdfire.engine.images import ensure_image
from holdfire.engine.reaping import reap_abandoned
from holdfire.server.prefect_server import Server, own_server
from holdfire.server.state import ServerState, state_folder
from holdfire.viewer.catalogue import Catalogue
from holdfire.viewer.server import serve

_FOREVER = float("inf")
_LONGEST_PAUSE_SECONDS = 60


def run_server(settings: Settings, state: ServerState, listener: socket.socket, stop: Stop) -> None:
    with own_server(settings.home / "prefect", settings.cache, (listener, state.credentials)) as server:
        server.await_ready(stop)
        stop.wait_for(lambda: server.process.poll() is not None, _FOREVER, interval=0.5)


def run_worker(settings: Settings, state: ServerState, stop: Stop) -> None:
    Server(state.port, state.credentials).await_ready(stop)
    command = [sys.executable, "-P", "-m", "holdfire.server.worker_process"]
    process = spawn(command, state_folder(settings.home) / "worker.log", os.environ)
    try:
        stop.wait_for(lambda: process.poll() is not None, _FOREVER, interval=0.5)
    finally:
        end(process, grace_seconds=20)


def keep_warm(settings: Settings, stop: Stop) -> None:
    engine = connect()
    reap_abandoned(engine)
    offer_warm_node(engine, ensure_image(engine, NODE_IMAGE, settings.cache), settings.home, stop)


def _again_and_again(job: Callable[[Stop], None], stop: Stop) -> None:
    pause = 0.0
    with suppress(StoppedError):
        while True:
            stop.pause(pause)
            try:
                job(stop)
                pause = 0.5
            except StoppedError:
                return
            except Exception as error:
                pause = min(2 * pause + 1, _LONGEST_PAUSE_SECONDS)
                with suppress(OSError):  # The log's disk may be what is full.
                    print(time.strftime("%F %T"), error, file=sys.stderr, flush=True)


def main() -> None:
    settings = Settings()
    state = ServerState.read(settings.home)
    api, viewer = (socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:])
    signals = {signal.SIGTERM, signal.SIGINT}
    asked_to_end = threading.Event()
    for number in signals:
        signal.signal(number, lambda *_: asked_to_end.set())
    threading.Thread(target=serve, args=(viewer, Catalogue(settings.home), state.reports_token), daemon=True).start()
    # In the order of stopping: a worker that ends needs the server to hear of it.
    jobs = (
        partial(run_worker, settings, state),
        partial(keep_warm, settings),
        partial(run_server, settings, state, api),
    )
    stops = [Stop() for _ in jobs]
    threads = [threading.Thread(target=_again_and_again, args=pair) for pair in zip(jobs, stops, strict=True)]
    for thread in threads:
        thread.start()
    asked_to_end.wait()
    for stop, thread in zip(stops, threads, strict=True):
        stop.request()
        thread.join()


if __name__ == "__main__":
    main()
