"""The process of Holdfire's own Prefect server. Usage: python -m holdfire.server.server_process SOCKET_FD."""

import socket
import sys

import uvicorn

from holdfire.core.daemon import end_with_parent
from holdfire.core.memory import collect_garbage_seldom


def main() -> None:
    end_with_parent()
    collect_garbage_seldom()
    config = uvicorn.Config(
        "prefect.server.api.server:create_app",
        factory=True,
        access_log=False,
        log_level="warning",
        ws_per_message_deflate=False,  # Events come over loopback, where compressing them only costs time.
    )
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])


if __name__ == "__main__":
    main()
