"""Models are written `provider/NAME`."""

from dataclasses import dataclass
from enum import StrEnum

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import one_line, suggestion


class Provider(StrEnum):
    OPENAI = "openai"
    AZURE = "azure"
    ANTHROPIC = "anthropic"
    GEMINI = "gemini"
    BEDROCK = "bedrock"


@dataclass(frozen=True)
class ModelName:
    provider: Provider
    name: str
    """As the provider knows it. It may hold slashes."""

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"


def parse_model(written: str) -> ModelName:
    provider, _, name = written.strip().partition("/")
    if not name or not name.isprintable() or " " in name:
        raise InvalidInputError(
            f"{one_line(written, 100)!r} does not name a model.",
            f"Write provider/NAME, with one of: {', '.join(Provider)}.",
        )
    if provider.lower() not in set(Provider):
        raise InvalidInputError(
            f"There is no model provider {one_line(provider, 100)!r}.",
            f"{suggestion(provider, [known.value for known in Provider])} "
            "For an OpenAI-compatible server write openai/NAME, and set OPENAI_BASE_URL.",
        )
    return ModelName(Provider(provider.lower()), name)
