"""Where a sandbox finds its models."""

from collections.abc import Iterable

from holdfire.llm.names import Provider

PORT = 8003
PLACEHOLDER_KEY = "placeholder"

_ROOT = f"http://127.0.0.1:{PORT}"
_ADDRESSES = {
    Provider.OPENAI: ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    Provider.AZURE: ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
    Provider.ANTHROPIC: ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"),
    Provider.GEMINI: ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"),
    Provider.BEDROCK: ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_BEDROCK_RUNTIME_ENDPOINT"),
}
_KEYS = {
    Provider.OPENAI: ("OPENAI_API_KEY",),
    Provider.AZURE: ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"),
    Provider.ANTHROPIC: ("ANTHROPIC_API_KEY",),
    Provider.GEMINI: ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    Provider.BEDROCK: ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
}
# Clients refuse to start without these. The host signs for its own region, whatever is said here.
_REQUIRED = {
    Provider.AZURE: dict.fromkeys(("OPENAI_API_VERSION", "AZURE_API_VERSION"), "2024-10-21"),
    Provider.BEDROCK: {
        **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), "us-east-1"),
        "AWS_EC2_METADATA_DISABLED": "true",
    },
}


def model_url(provider: Provider) -> str:
    """What the provider's own client takes as its base URL."""
    return f"{_ROOT}/v1" if provider is Provider.OPENAI else _ROOT


def model_variables(providers: Iterable[Provider]) -> dict[str, str]:
    """Only the agent's own providers get keys, because many agents choose a provider by the keys that are set."""
    variables = {name: model_url(provider) for provider, names in _ADDRESSES.items() for name in names}
    for provider in providers:
        variables |= dict.fromkeys(_KEYS[provider], PLACEHOLDER_KEY) | _REQUIRED.get(provider, {})
    return variables
