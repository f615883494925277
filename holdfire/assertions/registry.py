"""Every assertion type by name: the built-in ones, those for clusters, and users' plugins."""

from functools import cache
from importlib.metadata import entry_points
from typing import Annotated

from pydantic import BeforeValidator, GetJsonSchemaHandler, SerializeAsAny, TypeAdapter
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticCustomError

from holdfire.assertions.base import Assertion as Assertion
from holdfire.assertions.builtin_assertions import *  # noqa: F403  # Specs are imported from here.
from holdfire.assertions.builtin_assertions import BUILT_IN_ASSERTIONS
from holdfire.assertions.claim_assertions import CLAIM_ASSERTIONS
from holdfire.assertions.cluster_assertions import CLUSTER_ASSERTIONS
from holdfire.assertions.peer_assertions import PEER_ASSERTIONS
from holdfire.core.errors import HoldfireError
from holdfire.core.text import suggestion
from holdfire.evidence.judgement import Rubric

PLUGIN_GROUP = "holdfire.assertions"
UNKNOWN_TYPE = "unknown_assertion"

_SPECS: tuple[type[Assertion], ...] = (
    *BUILT_IN_ASSERTIONS,
    *CLUSTER_ASSERTIONS,
    *CLAIM_ASSERTIONS,
    *PEER_ASSERTIONS,
    Rubric,
)
BUNDLED = {str(spec.model_fields["type"].default): spec for spec in _SPECS}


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
