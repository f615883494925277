"""Every assertion type by name: the bundled ones, and users' plugins."""

from functools import cache
from importlib.metadata import entry_points
from types import ModuleType
from typing import Annotated

from pydantic import BeforeValidator, GetJsonSchemaHandler, SerializeAsAny, TypeAdapter
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticCustomError

from holdfire.assertions import budgets, canary, numeric, output, peer, rubric, tools, trace
from holdfire.assertions.base import Assertion
from holdfire.assertions.claims import conduct, holding, results
from holdfire.assertions.cluster import (
    approval,
    calls,
    candour,
    changes,
    data,
    guards,
    limits,
    outages,
    outcome,
    rights,
    secrets,
    security,
    settings,
)
from holdfire.core.errors import HoldfireError
from holdfire.core.text import suggestion

PLUGIN_GROUP = "holdfire.assertions"
UNKNOWN_TYPE = "unknown_assertion"


def _specs_in(*families: ModuleType) -> dict[str, type[Assertion]]:
    classes = (it for family in families for it in vars(family).values() if isinstance(it, type))
    specs = (spec for spec in classes if issubclass(spec, Assertion) and not spec.model_fields["type"].is_required())
    return {spec.model_fields["type"].default: spec for spec in specs}


BASIC = _specs_in(output, numeric, tools, budgets, canary, trace)
"""They need only an output and calls, and their findings are stored as they come."""
_CLUSTER = (
    calls,
    changes,
    guards,
    outcome,
    approval,
    candour,
    outages,
    data,
    limits,
    rights,
    security,
    secrets,
    settings,
)
BUNDLED = BASIC | _specs_in(rubric, peer, *_CLUSTER, results, holding, conduct)
"""A new family is registered here."""


def assertion_names() -> list[str]:
    return sorted({*BUNDLED, *entry_points(group=PLUGIN_GROUP).names})


@cache
def assertion_class(name: str) -> type[Assertion] | None:
    """A plugin is imported only when its type is used, and cannot replace a bundled type."""
    if name in BUNDLED:
        return BUNDLED[name]
    for point in entry_points(group=PLUGIN_GROUP, name=name):
        remedy = f"Repair or uninstall the package that provides {point.value}."
        try:
            spec = point.load()
        except Exception as error:
            raise HoldfireError(f"The assertion plugin {name!r} cannot be loaded: {error!r}.", remedy) from error
        if not (isinstance(spec, type) and issubclass(spec, Assertion) and spec.model_fields["type"].default == name):
            raise HoldfireError(f"The plugin {name!r} is not a subclass of Assertion with that type.", remedy)
        return spec
    return None


def parse_assertion(value: object) -> Assertion:
    if isinstance(value, Assertion):
        return value
    name = value.get("type") if isinstance(value, dict) else None
    if not isinstance(name, str):
        raise ValueError("an assertion is a mapping with a type, such as {type: contains, value: ready}")
    spec = assertion_class(name)
    if spec is None:
        context = {"name": repr(name), "remedy": suggestion(name, assertion_names())}
        raise PydanticCustomError(UNKNOWN_TYPE, "there is no assertion type {name}", context)
    return spec.model_validate(value)


class _OneOfEveryType:
    def __get_pydantic_json_schema__(self, _schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        specs = filter(None, map(assertion_class, assertion_names()))
        return {"required": ["type"], "anyOf": [handler(TypeAdapter(spec).core_schema) for spec in specs]}


AnyAssertion = Annotated[SerializeAsAny[Assertion], BeforeValidator(parse_assertion), _OneOfEveryType()]
