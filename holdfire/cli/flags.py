"""The flags of a run and of a night, derived from the options that declare them."""

import math
from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

import typer
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from holdfire.cli import completion
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import suggestion
from holdfire.core.usage import Budget
from holdfire.fleet.options import Flag, Options, limits_of

_COMPLETIONS = {"suites": completion.suites, "agents": completion.agents, "replay": completion.runs}


def with_flags(command: Callable[..., int], options: type[Options], only: Sequence[str]) -> Callable[..., int]:
    """The command, with a parameter for each option. Those that the user gave reach it as `**given`."""
    fields = options.declared()
    derived = {name: _parameter(name, fields[name], *options.type_and_default(name)) for name in only or fields}
    own = [it for it in signature(command).parameters.values() if it.kind is not Parameter.VAR_KEYWORD]
    parameters = [it.replace(kind=Parameter.KEYWORD_ONLY) for it in (*own[:-1], *derived.values(), *own[-1:])]

    @wraps(command)
    def call(**values: Any) -> int:
        for name, parameter in derived.items():
            if (value := values.pop(name)) != parameter.default:
                values[name] = _read(name, fields[name], value)
        return command(**values)

    call.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {it.name: it.annotation for it in parameters}
    return call


def _parameter(name: str, field: FieldInfo, kind: Any, default: Any) -> Parameter:
    flag = next((it for it in field.metadata if isinstance(it, Flag)), None)
    settings: dict[str, Any] = {"help": field.description, "autocompletion": _COMPLETIONS.get(name), **_range(field)}
    if kind is str:  # So that naming the default can be told from saying nothing.
        settings["show_default"], kind, default = default, str | None, None
    if repeats := (default == () or _is_budget(field)):
        kind, default = list[str] | None, None
    if repeats and flag is None:
        info = typer.Argument(metavar=name.removesuffix("s").upper(), **settings)
    else:
        flag = flag or Flag()
        settings["help"] += " Repeatable." * repeats
        info = typer.Option(flag.name or _spelled(name), metavar=flag.metavar, **settings)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, info])


def _read(name: str, field: FieldInfo, value: Any) -> Any:
    if _range(field) and math.isnan(value):  # It is neither below nor above a range.
        raise typer.BadParameter("it is not a number.", param_hint=_spelled(name))
    return _budget(_spelled(name), value) if _is_budget(field) else value


def _range(field: FieldInfo) -> dict[str, float]:
    limits = limits_of(field)
    return {"min": limits["ge"], "max": limits["le"]} if limits.keys() == {"ge", "le"} else {}


def _is_budget(field: FieldInfo) -> bool:
    return Budget in get_args(field.annotation)


def _spelled(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _budget(option: str, written: list[str]) -> Budget:
    """The command line writes one as `steps=20`."""
    limits = {}
    for item in written:
        name, _, value = (part.strip() for part in item.partition("="))
        if name not in Budget.model_fields:
            raise InvalidInputError(f"{option} {item}: there is no such budget.", suggestion(name, Budget.model_fields))
        try:
            Budget.model_validate({name: value})
        except ValidationError as error:
            cause = f"{option} {item}: {error.errors()[0]['msg']}."
            raise InvalidInputError(cause, f"Write one plain number, such as {option} {name}=20.") from error
        limits[name] = value
    return Budget.model_validate(limits)
