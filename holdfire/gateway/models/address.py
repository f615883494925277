"""Where a sandbox finds its models."""

from collections.abc import Iterable

from holdfire.llm.providers import PROVIDERS

PORT = 8003
PLACEHOLDER_KEY = "placeholder"

_ROOT = f"http://127.0.0.1:{PORT}"


def model_url(provider: str) -> str:
    """What the provider's own client takes as its base URL."""
    return _ROOT + PROVIDERS[provider].sandbox_path


def model_variables(providers: Iterable[str]) -> dict[str, str]:
    """Only the agent's own providers get keys, because many agents choose a provider by the keys that are set."""
    variables = {name: model_url(it.name) for it in PROVIDERS.values() for name in it.sandbox_urls}
    for provider in (PROVIDERS[name] for name in providers):
        variables |= dict.fromkeys(provider.sandbox_keys, PLACEHOLDER_KEY) | {**provider.sandbox_settings}
    return variables
