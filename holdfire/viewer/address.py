"""Where Holdfire's own servers listen, and the token that keeps a viewer's links the same from one day to the next."""

import errno
import hmac
import os
import secrets
import socket
from pathlib import Path

from filelock import FileLock

from holdfire.core.errors import HoldfireError
from holdfire.core.files import unwritable

FIRST_PORT, _PORTS = 4210, 700


def listen(port: int, insist: bool = False) -> socket.socket:
    """On loopback. Unless it insists, any free port stands in for one that is taken."""
    try:
        return socket.create_server(("127.0.0.1", port), backlog=512)
    except OSError as error:
        if insist or error.errno != errno.EADDRINUSE:
            cause = f"Port {port} cannot be used: {os.strerror(error.errno or 0)}."
            raise HoldfireError(cause, "Choose another with --port.") from error
        return listen(0)


def token_of(home: Path, cache: Path) -> str:
    """From a key of the user's, because the home is only read."""
    path = cache / "viewer.key"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            path.touch(mode=0o600)
            if not (key := path.read_bytes()):
                path.write_bytes(key := secrets.token_bytes(32))
    except OSError as error:
        raise unwritable(path, error) from error
    return hmac.new(key, os.fsencode(home.resolve()), "sha256").hexdigest()[:32]


def port_of(token: str) -> int:
    """Each home has its own, so that the order in which viewers start does not change their links."""
    return FIRST_PORT + int(token, 16) % _PORTS
