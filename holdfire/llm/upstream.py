"""Where a provider is, and the credentials that the host adds. Both come from the provider's usual variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from holdfire.llm.choice import ModelChoice
from holdfire.llm.errors import ModelSetupError
from holdfire.llm.names import Provider


@dataclass(frozen=True)
class _Convention:
    keys: tuple[str, ...]
    urls: tuple[str, ...]
    default_url: str | None
    header: str = "Authorization"


_CONVENTIONS = {
    Provider.OPENAI: _Convention(
        ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "https://api.openai.com/v1"
    ),
    Provider.AZURE: _Convention(
        ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
        ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
        None,
        "api-key",
    ),
    Provider.ANTHROPIC: _Convention(
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), ("ANTHROPIC_BASE_URL",), "https://api.anthropic.com", "x-api-key"
    ),
    Provider.GEMINI: _Convention(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("GOOGLE_GEMINI_BASE_URL",),
        "https://generativelanguage.googleapis.com",
        "x-goog-api-key",
    ),
    Provider.BEDROCK: _Convention(
        ("AWS_BEARER_TOKEN_BEDROCK",), ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"), None
    ),
}
_OPENAI_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


@dataclass(frozen=True)
class Upstream:
    provider: Provider
    base_url: str
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def host(self) -> str:
        """Fit to show: an address may hold a password."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def secrets(self) -> list[str]:
        return [secret for secret in (self.key, urlsplit(self.base_url).password) if secret]

    async def authorize(self, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
        """The headers of a POST, with the credentials."""
        return {**headers, **self.headers}


def upstream_of(model: ModelChoice) -> Upstream:
    return upstream_for(model.name.provider, model.settings.base_url, model.settings.key_variable)


def upstream_for(provider: Provider, base_url: str | None = None, key_variable: str | None = None) -> Upstream:
    """A server at `base_url` gets only the key in `key_variable`, never the one meant for the provider."""
    usual = _CONVENTIONS[provider]
    variable, key = _first((key_variable,) if key_variable else () if base_url else usual.keys)
    if key_variable and not key:
        raise ModelSetupError(f"{key_variable} is not set.", "Set it to the model's key, on the host.")
    if not (key.isascii() and key.isprintable()):
        raise ModelSetupError(f"{variable} holds a character that no key has.", "Copy the key again.")
    address = _checked(*(("base_url", base_url) if base_url else _first(usual.urls)))
    header = "Authorization" if variable.endswith("_TOKEN") else usual.header
    headers = {header: f"Bearer {key}" if header == "Authorization" else key} if key else {}
    if provider is Provider.BEDROCK:
        from holdfire.llm.bedrock import bedrock_upstream  # boto3 is slow to import.

        return bedrock_upstream(address, key, headers)
    if not address and not usual.default_url:
        raise ModelSetupError(f"The {provider} provider has no address.", f"Set {usual.urls[0]} on the host.")
    if not key and not address:
        raise ModelSetupError(
            f"The {provider} provider has no key.",
            f"Set {usual.keys[0]} on the host, or {usual.urls[0]} for a server that needs none.",
        )
    if provider is Provider.OPENAI and not base_url:
        headers |= {name: value for name, source in _OPENAI_ACCOUNT.items() if (value := _first((source,))[1])}
    return Upstream(provider, address or str(usual.default_url), key, headers)


def _first(variables: tuple[str, ...]) -> tuple[str, str]:
    return next(((name, value) for name in variables if (value := os.environ.get(name, "").strip())), ("", ""))


def _checked(source: str, address: str) -> str:
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query
    except ValueError:
        valid = False
    if address and not valid:
        raise ModelSetupError(f"{source} is not a web address.", "Write it like http://127.0.0.1:8000/v1.")
    return address.rstrip("/")
