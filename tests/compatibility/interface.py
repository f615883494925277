"""Describes the installed Holdfire's public names, flows and commands, as JSON that holds only what a caller relies on.

`record.py` calls this under a release, and the tests call it under the working tree.
"""

import dataclasses
import inspect
import json
from enum import Enum
from pkgutil import resolve_name
from typing import Literal, Unpack, get_args, get_origin, get_type_hints

import typer.main
from pydantic import BaseModel
from pydantic_core import to_json

PLUGIN_NAMES = (
    "holdfire.core.assertions.Assertion",
    "holdfire.core.observation.Observation",
    "holdfire.core.status.Status",
    "holdfire.grading.finding.Finding",
    "holdfire.grading.finding.check",
)
FLOWS = (
    "holdfire.flows.nightly.nightly",
    "holdfire.flows.evaluate.evaluate",
    "holdfire.flows.rerun.rerun",
    "holdfire.flows.rerun.resume",
    "holdfire.flows.export.export",
    "holdfire.flows.reproduce.reproduce",
    "holdfire.flows.review.review",
)
# The manual names the properties and methods of these. Of other classes it promises only the data.
_DOCUMENTED_IN_FULL = ("holdfire.Result", "holdfire.Gate")
_BUILT_BY_CALLERS = ("holdfire.grading.finding.Finding",)


def load(path):
    """As `from MODULE import NAME` does."""
    return resolve_name(":".join(path.rsplit(".", 1)))


def describe_name(path):
    thing = load(path)
    if not isinstance(thing, type):
        return {"parameters": _parameters(thing)}
    described = {"attributes": sorted(_attributes(thing, path in _DOCUMENTED_IN_FULL))}
    if path in _BUILT_BY_CALLERS:
        described["parameters"] = _parameters(thing)
    if issubclass(thing, Enum):
        described["members"] = {member.name: member.value for member in thing}
    if issubclass(thing, Exception):
        described["bases"] = [base.__name__ for base in thing.__mro__[1:]]
    return described


def describe_flow(path):
    flow = load(path)
    schema = flow.parameters.model_dump()
    parameters = _parameters(flow.fn)
    for name, facts in parameters.items():
        facts["types"] = sorted(_json_types(schema["properties"][name], schema["definitions"]))
    return {"name": flow.name, "parameters": parameters}


def describe_commands():
    return dict(_commands("holdfire", typer.main.get_command(load("holdfire.cli.main.app"))))


def _attributes(cls, in_full):
    if issubclass(cls, BaseModel):
        yield from (*cls.model_fields, *cls.model_computed_fields)
    if dataclasses.is_dataclass(cls):
        yield from (field.name for field in dataclasses.fields(cls))
    yield from getattr(cls, "_fields", ())
    if in_full:
        yield from (name for name in vars(cls) if name[0].islower())


def _parameters(function):
    found = {}
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if parameter.kind is parameter.VAR_KEYWORD:
            hint = get_type_hints(function).get(name)
            if get_origin(hint) is Unpack:
                options = get_args(hint)[0]
                found |= {key: {"required": key in options.__required_keys__} for key in options.__annotations__}
            continue
        facts = found[name] = {"required": parameter.default is parameter.empty}
        if parameter.kind is not parameter.KEYWORD_ONLY:
            facts["position"] = position
        if not facts["required"]:
            facts["default"] = _plain(parameter.default)
    return found


def _json_types(schema, definitions):
    """One word for each kind of value that the schema admits. Numeric limits are left out."""
    if "$ref" in schema:
        yield from _json_types(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    elif "anyOf" in schema:
        yield from (word for choice in schema["anyOf"] for word in _json_types(choice, definitions))
    elif "enum" in schema or "const" in schema:
        yield from map(repr, schema.get("enum") or [schema["const"]])
    elif "items" in schema:
        yield from (f"[{word}]" for word in _json_types(schema["items"], definitions))
    elif "properties" in schema:
        for key, value in schema["properties"].items():
            yield from (f"{{{key}: {word}}}" for word in _json_types(value, definitions))
    else:
        yield schema.get("type", "any")


def _commands(name, command):
    parameters = {}
    arguments = [it for it in command.params if it.param_type_name == "argument"]
    for position, argument in enumerate(arguments, 1):
        parameters[f"argument {position}"] = _usage(argument)
    for option in (it for it in command.params if it not in arguments):
        parameters |= dict.fromkeys(option.opts, _usage(option))
        parameters |= dict.fromkeys(option.secondary_opts, _usage(option) | {"turns_off": True})
    described = {"parameters": parameters}
    if getattr(command, "invoke_without_command", False):
        described["runs_alone"] = True
    yield name, described
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", subcommand)


def _usage(parameter):
    facts = {
        "required": parameter.required,
        "takes_value": not getattr(parameter, "is_flag", False),
        "repeats": parameter.multiple or parameter.nargs == -1,
    }
    if not parameter.required:
        facts["default"] = _plain(parameter.default)
    if (parameter.min, parameter.max) != (None, None):
        facts["range"] = f"{parameter.min} to {parameter.max}"
    kind = parameter.type_descriptor.annotation
    if get_origin(kind) is list:
        kind = get_args(kind)[0]
    if get_origin(kind) is Literal:
        facts["choices"] = list(get_args(kind))
    elif isinstance(kind, type) and issubclass(kind, Enum):
        facts["choices"] = [member.value for member in kind]
    elif kind in (int, float):
        facts["types"] = ["integer", "number"] if kind is float else ["integer"]
    return facts


def _plain(value):
    return json.loads(to_json(value))
