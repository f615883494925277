"""A live cluster's API server, as one identity reaches it."""

import base64
import http.client
import os
import socket
import ssl
from collections.abc import Callable
from urllib.parse import SplitResult, unquote, urlsplit

from holdfire.cluster.live.credentials import Credential, Renewing, credential_of
from holdfire.cluster.live.kubeconfig import Entry, read_context
from holdfire.core.endpoint import Access
from holdfire.core.errors import InvalidInputError
from holdfire.core.proxies import proxy_for


class Remote(Access):
    """Connects to a server from a kubeconfig, through any proxy, with a credential that renews itself."""

    expires = True

    def __init__(self, cluster: Entry, fetch: Callable[[], Credential]) -> None:
        self._cluster = cluster
        self._server = _address(cluster, cluster.text("server"), "https", "a `server`")
        self._proxy = _proxy(cluster, self._server)
        self._credential = Renewing(fetch)
        self._tls: tuple[bytes | None, ssl.SSLContext] | None = None
        self.host = self._server.netloc.rpartition("@")[2]
        self.root = self._server.path.rstrip("/")

    @classmethod
    def of_context(cls, name: str, kubeconfig: str | None) -> "Remote":
        cluster, user = read_context(name, kubeconfig)
        remote = cls(cluster, lambda: credential_of(user, cluster))
        remote.tls()
        return remote

    def signed_in_with(self, fetch: Callable[[], Credential]) -> "Remote":
        """The same server, with nothing of this identity."""
        return Remote(self._cluster, fetch)

    @property
    def url(self) -> str:
        return f"https://{self.host}{self.root}"

    @property
    def server_name(self) -> str:
        return self._cluster.text("tls-server-name") or self._server.hostname or ""

    def dial(self, timeout: float) -> socket.socket:
        host, port = self._server.hostname or "", self._server.port or 443
        if self._proxy is None:
            connection = http.client.HTTPConnection(host, port, timeout)
        else:
            connection = http.client.HTTPConnection(self._proxy.hostname or "", self._proxy.port or 80, timeout)
            connection.set_tunnel(host, port, _proxy_headers(self._proxy))
        try:
            connection.connect()
        except http.client.HTTPException as error:
            connection.close()
            raise ConnectionError("the proxy's reply was not HTTP") from error
        return connection.sock

    def tls(self) -> ssl.SSLContext:
        certificate = self._credential.current().certificate
        if self._tls is None or self._tls[0] != certificate:
            self._tls = certificate, self._context(certificate)
        return self._tls[1]

    def headers(self) -> dict[str, str]:
        token = self._credential.current().token
        return {"Authorization": f"Bearer {token}"} if token else {}

    def renew(self) -> bool:
        self._credential.expire()
        return True

    def _context(self, certificate: bytes | None) -> ssl.SSLContext:
        authority = self._cluster.content("certificate-authority")
        try:
            context = ssl.create_default_context(cadata=authority.decode("ascii", "ignore") if authority else None)
        except (ssl.SSLError, ValueError):
            raise self._cluster.error("has a certificate authority that is not PEM", "Fetch it again.") from None
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Older clusters' authorities lack key identifiers.
        if self._cluster.values.get("insecure-skip-tls-verify") is True:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if certificate:
            # OpenSSL reads keys only from files. This one is never on a disk.
            with os.fdopen(os.memfd_create("credential"), "wb", buffering=0) as file:
                file.write(certificate)
                try:
                    context.load_cert_chain(f"/proc/self/fd/{file.fileno()}", password="")
                except ssl.SSLError:
                    cause = "The context's client certificate and key are not a matching pair in plain PEM."
                    raise InvalidInputError(cause, "Fetch the kubeconfig again.", file=self._cluster.file) from None
        return context


def _address(cluster: Entry, url: str | None, scheme: str, what: str) -> SplitResult:
    try:
        address = urlsplit(url if url and "://" in url else f"{scheme}://{url or ''}")
        if address.scheme == scheme and address.hostname and address.port != 0:
            return address
    except ValueError:
        pass
    raise cluster.error(f"has {what} that is not an {scheme}:// address", f"Only {scheme}://HOST[:PORT] is supported.")


def _proxy(cluster: Entry, server: SplitResult) -> SplitResult | None:
    """As kubectl does, it takes no notice of ALL_PROXY."""
    url = cluster.text("proxy-url")
    if url is None and (proxy := proxy_for(server.geturl(), or_all=False)):
        url = proxy.url
    return _address(cluster, url, "http", "a proxy") if url else None


def _proxy_headers(proxy: SplitResult) -> dict[str, str]:
    pair = f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}"
    return {"Proxy-Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"} if proxy.username else {}
