"""How to reach a Kubernetes API server as one identity."""

import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from socket import AF_UNIX
from socket import socket as Socket  # noqa: N812  # `socket` is a field below.

Fetch = Callable[[str, str, dict[str, str], bytes], tuple[int, str, bytes]]
"""From a method, target, headers and body to a status, content type and body."""


class Access(ABC):
    """A way to open TLS connections to an API server, and the credential to use on them."""

    host: str
    """For the Host header."""
    root = ""
    """The path under which the API is served."""
    expires = False
    """The credential is renewed now and then, so `headers` may block."""

    @property
    def server_name(self) -> str:
        """The name in the server's certificate."""
        return self.host

    @abstractmethod
    def dial(self, timeout: float) -> Socket:
        """A connection on which TLS has yet to start."""

    @abstractmethod
    def tls(self) -> ssl.SSLContext: ...

    def headers(self) -> dict[str, str]:
        return {}

    def renew(self) -> bool:
        """After the server turned the credential down. Whether there is another to try."""
        return False

    def connect(self, timeout: float) -> ssl.SSLSocket:
        context = self.tls()
        with self.dial(timeout) as plain:
            return context.wrap_socket(plain, server_hostname=self.server_name)


def unix_connection(path: Path, timeout: float) -> Socket:
    connection = Socket(AF_UNIX)
    connection.settimeout(timeout)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        raise
    return connection


@dataclass(frozen=True)
class Endpoint(Access):
    """The embedded node's API."""

    host: str
    socket: Path
    authority: Path
    credential: Path
    """A client certificate with its key."""

    def dial(self, timeout: float) -> Socket:
        return unix_connection(self.socket, timeout)

    def tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.authority)
        context.load_cert_chain(self.credential)
        return context


@dataclass(frozen=True)
class ApiResource:
    """A kind of object that the API server serves, and the URL under which it does."""

    group: str
    version: str
    plural: str
    kind: str
    namespaced: bool
    listable: bool

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}".lstrip("/")

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = f"/apis/{self.api_version}" if self.group else f"/api/{self.version}"
        scope = f"/namespaces/{namespace}" if self.namespaced and namespace else ""
        return f"{root}{scope}/{self.plural}" + (f"/{name}" if name else "")
