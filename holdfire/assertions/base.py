"""The base of every assertion spec. A spec is configuration; `holdfire.grading.finding.check` gives it meaning."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from holdfire.core.model import Model


def _not_a_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("a number is needed here, not true or false")
    return value


def as_list(value: object) -> object:
    """For a key that takes one value or several."""
    return [value] if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_not_a_boolean)]
Limit = Annotated[float, Field(ge=0), BeforeValidator(_not_a_boolean)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_boolean)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_not_a_boolean)]
Weight = Annotated[float, Field(gt=0, le=1e9), BeforeValidator(_not_a_boolean)]
Filled = Annotated[str, StringConstraints(min_length=1)]


class Assertion(Model):
    """Subclasses declare `type: Literal["name"] = "name"`, and their settings as fields."""

    type: str
    weight: Weight = 1.0
