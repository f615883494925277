"""A flow's parameters: derived from the options that declare them, or standing for what a command has opened."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, cleandoc, signature
from typing import Annotated, Any, TypeVar

from prefect import Flow
from pydantic import Field
from pydantic_core import to_jsonable_python

from holdfire.fleet.options import Options, limits_of
from holdfire.server.flow_startup import check_in

OpenedT = TypeVar("OpenedT")
ResultT = TypeVar("ResultT")


def taking(options: type[Options], *only: str) -> Callable[[Callable[..., ResultT]], Callable[..., ResultT]]:
    """Gives a function with `**given` a parameter for each option, so that Prefect's form has its limits and help."""

    def decorate(function: Callable[..., ResultT]) -> Callable[..., ResultT]:
        own, fields = signature(function), options.declared()
        parameters = [it for it in own.parameters.values() if it.kind is not Parameter.VAR_KEYWORD]
        lines = [cleandoc(function.__doc__ or ""), *(() if parameters else ("", "Args:"))]
        for name in only or fields:
            kind, default = options.type_and_default(name)
            limited = Annotated[kind, Field(**limits)] if (limits := limits_of(fields[name])) else kind
            parameters.append(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=limited))
            lines.append(f"    {name}: {fields[name].description}")
        flat = Signature(parameters, return_annotation=own.return_annotation)

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> ResultT:
            (bound := flat.bind(*args, **kwargs)).apply_defaults()
            return function(**bound.arguments)

        call.__signature__ = flat  # type: ignore[attr-defined]
        call.__annotations__ = {it.name: it.annotation for it in parameters}
        call.__doc__ = "\n".join(lines)
        return call

    return decorate


class OpenedFlow(Flow[[OpenedT], ResultT]):
    """A flow whose one argument is already open. Prefect shows it with the `parameters` that opened it."""

    def __init__(
        self, name: str, work: Callable[[OpenedT], ResultT], parameters: dict[str, Any], run_name: Any = None
    ) -> None:
        @wraps(work)
        def call(*args: Any, **kwargs: Any) -> ResultT:
            check_in()
            return work(*args, **kwargs)

        super().__init__(call, name=name, flow_run_name=run_name, validate_parameters=False, persist_result=False)
        self._shown = parameters

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        # Prefect would otherwise send the server all that the argument holds, agents' environments included.
        # Its own encoder would import FastAPI.
        return dict(to_jsonable_python(self._shown, fallback=str))
