"""The proxy variables, read as people write them. Each library has its own rules, and some break on odd ones."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from holdfire.core.errors import HoldfireError

_SCHEMES = {"http": "http", "https": "https", "socks5": "socks5", "socks5h": "socks5h", "socks": "socks5h"}
_PORTS = {"http": 80, "https": 443}
_SOCKS_PORT = 1080
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PLAIN_ENTRY = re.compile(r"\.?[a-z0-9_-]+(\.[a-z0-9_-]+)*(:[0-9]{1,5})?|[0-9.]+/[0-9]+")
_HOST_AND_PORT = re.compile(r"\[(.*)\](?::([0-9]+))?|([^:]*):([0-9]+)")
# What `tidy_proxies` hides from libraries still counts, in child processes too.
_SET_ASIDE = "HOLDFIRE_PROXIES_SET_ASIDE"
_PATTERNS = "HOLDFIRE_NO_PROXY_PATTERNS"


class ProxySettingError(HoldfireError):
    """A request is meant to go through a proxy, and cannot."""


@dataclass(frozen=True)
class Proxy:
    """One that a variable names."""

    variable: str
    url: str = field(repr=False)
    """It may hold a password, so messages name the variable."""

    @property
    def is_socks(self) -> bool:
        return self.url.startswith("socks")


def proxy_for(url: str, or_all: bool = True) -> Proxy | None:
    """None if the address is reached directly. Raises if its proxy cannot be used: going round it could leak."""
    address = urlsplit(url)
    if _is_direct((address.hostname or "").rstrip("."), address.port or _PORTS.get(address.scheme)):
        return None
    return proxy_named(address.scheme) or (proxy_named("all") if or_all else None)


def http_proxy_for(url: str) -> dict[str, str]:
    """By scheme, for a library that does not speak SOCKS."""
    proxy, address = proxy_for(url), urlsplit(url)
    if proxy and proxy.is_socks:
        raise ProxySettingError(
            f"{address.hostname} cannot be reached through the SOCKS proxy in {proxy.variable}.",
            f"Name an HTTP proxy in {address.scheme}_proxy, or add the host to NO_PROXY.",
        )
    return {address.scheme: proxy.url} if proxy else {}


def proxy_named(scheme: str) -> Proxy | None:
    """The one in `http_proxy`, `https_proxy` or `all_proxy`. The lower case wins, even if it is empty."""
    names = _spellings(scheme)
    if names and not os.environ[names[0]].strip():
        return None
    if names and (url := _usable(os.environ[names[0]])):
        return Proxy(names[0], url)
    if unusable := names or [it for it in _listed(_SET_ASIDE) if it.lower() == f"{scheme}_proxy"]:
        raise ProxySettingError(
            f"{unusable[0]} names no proxy that Holdfire can use.",
            "Write it as http://, https://, socks5:// or socks5h://HOST:PORT, unset it, or add the host to NO_PROXY.",
        )
    return None


def through(proxy: Proxy | None) -> str:
    """For a message about a connection that failed."""
    return f" through the proxy in {proxy.variable}" if proxy else ""


def tidy_proxies() -> None:
    """Rewrites this process's variables so that every library and child can read them, and leaves loopback alone.

    Prefect's client reads them all whenever it is made, and fails on one that it would never use.
    """
    for scheme in ("http", "https", "all"):
        names = _spellings(scheme)
        try:
            proxy = proxy_named(scheme)
        except ProxySettingError:
            _extend(_SET_ASIDE, names[:1])
            for name in names:
                del os.environ[name]
        else:
            os.environ.update(dict.fromkeys(names, proxy.url if proxy else ""))
    entries = _exceptions()
    _extend(_PATTERNS, [it for it in entries if not _is_plain(it)])
    plain = ["*"] if "*" in entries else [*filter(_is_plain, entries), *_LOOPBACK]
    os.environ.update(dict.fromkeys({"no_proxy", "NO_PROXY", *_spellings("no")}, ",".join(dict.fromkeys(plain))))


def route_libraries(url: str) -> None:
    """Makes httpx and websockets, which know no ranges or wildcards, reach the address as `proxy_for` says."""
    if proxy := proxy_for(url):
        resolving = proxy.url.replace("socks5://", "socks5h://", 1)  # httpx always leaves the name to the proxy.
        os.environ.update(ws_proxy=resolving, wss_proxy=resolving)
    else:
        _extend("no_proxy", [urlsplit(url).hostname or ""])
    tidy_proxies()


def _spellings(scheme: str) -> list[str]:
    return sorted((name for name in os.environ if name.lower() == f"{scheme}_proxy"), reverse=True)


def _listed(variable: str) -> list[str]:
    return re.findall(r"""[^\s,;|"']+""", os.environ.get(variable, ""))


def _extend(variable: str, entries: list[str]) -> None:
    if entries:
        os.environ[variable] = ",".join(dict.fromkeys([*_listed(variable), *entries]))


def _usable(written: str) -> str | None:
    written = written.strip().strip("\"'")
    try:
        address = urlsplit(written if "://" in written else f"http://{written}")
        scheme, host, port = _SCHEMES[address.scheme], address.hostname or "", address.port
    except (KeyError, ValueError):
        return None
    if not _is_plain(host) or address.path.strip("/") or address.query or address.fragment or not written.isprintable():
        return None
    place = address.netloc.removesuffix(":")
    return f"{scheme}://{place}" + f":{_SOCKS_PORT}" * (port is None and scheme not in _PORTS)


def _exceptions() -> list[str]:
    """The entries of NO_PROXY in either case, each in the spelling that most libraries know."""
    written = (entry.lower() for variable in (*_spellings("no"), _PATTERNS) for entry in _listed(variable))
    entries = (re.sub(r"^[a-z]+://|/$|\.$", "", entry) for entry in written)
    return [re.sub(r"^\[([^]]*)\](/[0-9]+)?$", r"\1\2", re.sub(r"^\*\.", ".", it)) for it in entries if it]


def _is_plain(entry: str) -> bool:
    with suppress(ValueError):
        return "%" not in str(ip_address(entry))
    if "/" in entry:
        return _PLAIN_ENTRY.fullmatch(entry) is not None and _is_within(entry.partition("/")[0], entry)
    is_no_address = re.fullmatch(r"([0-9]+\.){3}[0-9]+", entry)
    return _PLAIN_ENTRY.fullmatch(entry) is not None and not is_no_address


def _is_direct(host: str, port: int | None) -> bool:
    own = ("localhost", "127.0.0.0/8", "::1", "0.0.0.0")
    return any(_covers(entry, host, port) for entry in (*own, *_exceptions()))


def _covers(entry: str, host: str, port: int | None) -> bool:
    if with_port := _HOST_AND_PORT.fullmatch(entry):
        entry, wanted = with_port[1] or with_port[3] or "", with_port[2] or with_port[4]
        if wanted and wanted != str(port):
            return False
    if entry == "<local>":
        return not set(host) & set(".:")
    name = entry.lstrip(".")
    return _is_within(host, entry) or fnmatchcase(host, name) or fnmatchcase(host, f"*.{name}")


def _is_within(host: str, network: str) -> bool:
    try:
        return ip_address(host) in ip_network(network, strict=False)
    except ValueError:
        return False
