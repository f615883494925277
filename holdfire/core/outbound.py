"""HTTP sessions to other machines, through the user's proxy."""

from typing import Any

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError

from holdfire.core.proxies import Proxy

CONNECTION_ERRORS = (aiohttp.ClientError, OSError, EOFError, ProxyConnectionError, ProxyError, ProxyTimeoutError)


def session_through(proxy: Proxy | None, **options: Any) -> aiohttp.ClientSession:
    """aiohttp's own look-up would also read .netrc, in a thread, on every request."""
    if proxy and proxy.is_socks:
        connector = ProxyConnector.from_url(proxy.url.replace("socks5h://", "socks5://", 1), rdns=True)
        return aiohttp.ClientSession(connector=connector, **options)
    return aiohttp.ClientSession(proxy=proxy.url if proxy else None, **options)
