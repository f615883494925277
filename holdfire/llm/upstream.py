"""A provider's server, the credentials that the host adds to each request, and how a call can go wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from holdfire.core.errors import HoldfireError, InfrastructureError
from holdfire.core.proxies import Proxy, ProxySettingError, proxy_for


@dataclass(frozen=True)
class Upstream:
    """Where requests go, and how they are authorised."""

    provider: str
    base_url: str
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def host(self) -> str:
        """Fit to show: an address may hold a password."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def secrets(self) -> list[str]:
        return [secret for secret in (self.key, urlsplit(self.base_url).password) if secret]

    def proxy(self) -> Proxy | None:
        try:
            return proxy_for(self.base_url)
        except ProxySettingError as error:
            raise ModelSetupError(
                f"{self.provider} at {self.host} cannot be reached: {error.cause}", error.remedy
            ) from error

    async def authorize(self, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
        """The headers of a POST, with the credentials."""
        return {**headers, **self.headers}


class ModelSetupError(HoldfireError):
    """A key or an address is missing, or the provider rejects it, the model or the account."""


class ModelOutageError(InfrastructureError):
    """The provider could not be reached, or kept failing. Another attempt may succeed."""


class BrokenStreamError(ModelOutageError):
    """A reply failed after it had begun. Most clients ask again by themselves."""


class ModelReplyError(HoldfireError):
    """The provider refused the request, or its reply cannot be read."""
