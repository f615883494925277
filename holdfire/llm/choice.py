"""A model as a run uses it: its name, and what the fleet file says about it."""

import re
from dataclasses import dataclass, field
from typing import Self

from pydantic import Field, model_validator

from holdfire.core.model import Model
from holdfire.core.usage import Price
from holdfire.llm.names import ModelName


class ModelSettings(Model):
    price: Price | None = Field(default=None, description="US dollars for a million tokens.")
    base_url: str | None = Field(default=None, description="A server of its own, in place of the provider's.")
    key_variable: str | None = Field(default=None, description="The name of the host's variable that holds the key.")

    @model_validator(mode="after")
    def _names_a_variable(self) -> Self:
        # Not a pattern on the field, whose message would repeat a key that was pasted here.
        if self.key_variable is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_variable):
            raise ValueError("key_variable is the name of a variable, such as VLLM_KEY, and never the key itself")
        return self


@dataclass(frozen=True)
class ModelChoice:
    name: ModelName
    settings: ModelSettings = field(default_factory=ModelSettings)
