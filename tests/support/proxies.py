"""A proxy on loopback that speaks HTTP and SOCKS5. Whatever host it is asked for, it connects to one local port."""

import os
import select
import socket
from contextlib import suppress
from socketserver import StreamRequestHandler
from unittest import mock

import pytest

from tests.support.loopback import LoopbackServer


class StandInProxy(LoopbackServer):
    """With no port to connect to, it notes what it is asked and hangs up."""

    def __init__(self, behind=None):
        super().__init__(_Handler)
        self.behind, self.asked = behind, []
        self.address = f"127.0.0.1:{self.server_address[1]}"


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        is_socks = self.request.recv(1, socket.MSG_PEEK) == b"\x05"
        asked, opening = self._socks() if is_socks else self._http()
        self.server.asked.append(asked)
        if self.server.behind:
            with socket.create_connection(("127.0.0.1", self.server.behind)) as far, suppress(OSError):
                far.sendall(opening)
                other = {far: self.request, self.request: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    def _socks(self):
        self.request.recv(257)
        self.request.sendall(b"\x05\x00")
        request = self.request.recv(262)
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        return f"socks {request[5:-2].decode()}", b""

    def _http(self):
        method, target, version = self.rfile.readline().decode().split()
        if method == "CONNECT":
            while self.rfile.readline().strip():
                pass
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            return f"http {target.partition(':')[0]}", b""
        host, _, path = target.removeprefix("http://").partition("/")
        # One request a connection, since only the first is rewritten.
        return f"http {host.partition(':')[0]}", f"{method} /{path} {version}\r\nConnection: close\r\n".encode()


@pytest.fixture(name="variables")
def variables_fixture():
    """The environment with no proxy variable. It is put back afterwards."""
    with mock.patch.dict(os.environ):
        for name in [name for name in os.environ if "prox" in name.lower()]:
            del os.environ[name]
        yield os.environ
