"""The model providers, one to a file. A new one is registered here."""

from holdfire.llm.provider import ProviderSpec
from holdfire.llm.providers.anthropic import Anthropic
from holdfire.llm.providers.azure import Azure
from holdfire.llm.providers.bedrock import Bedrock
from holdfire.llm.providers.gemini import Gemini
from holdfire.llm.providers.openai import OpenAI

PROVIDERS: dict[str, ProviderSpec] = {it.name: it for it in (OpenAI(), Azure(), Anthropic(), Gemini(), Bedrock())}
