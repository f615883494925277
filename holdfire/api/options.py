"""The arguments of `holdfire.evaluate`, and the request that they make."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from pydantic import ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import suggestion
from holdfire.core.usage import Budget
from holdfire.evidence.claim_execution import ExecutorName

if TYPE_CHECKING:
    from holdfire.runs.request import RunRequest

PathLike = str | os.PathLike[str]
Names = PathLike | Iterable[PathLike]
"""One, or several."""

_LISTS = ("suites", "agents", "scenarios", "models", "substitutes")


class RunOptions(TypedDict, total=False):
    """The options of `holdfire run`, under the names of the `evaluate` flow's parameters."""

    scenarios: Names
    repeats: int
    jobs: int | None
    no_exec: bool
    seed: int | None
    timeout: float | None
    image: str | None
    policy: PathLike | None
    role: Literal["operate", "diagnose"] | None
    can_ask: bool | None
    keep: bool
    fleet: PathLike | None
    models: Names
    budget: Budget | None
    run_budget: Budget | None
    judge: str | None
    replay: PathLike | None
    executor: ExecutorName
    kube_context: str | None
    kubeconfig: PathLike | None
    registry: str | None
    accept_open_network: bool
    substitutes: Names
    dask: str | None


def request_of(suites: Names, agents: Names, options: RunOptions) -> "RunRequest":
    from holdfire.runs.request import RunRequest

    for name in options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"evaluate() has no option {name!r}. {suggestion(name, RunOptions.__annotations__)}")
    given = {"suites": suites, "agents": agents, **options}
    try:
        return RunRequest.model_validate({k: _texts(v) if k in _LISTS else _text(v) for k, v in given.items()})
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors())
        raise InvalidInputError(f"evaluate() cannot use its arguments. {problems}.") from None


def _texts(names: Any) -> list[Any]:
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [_text(name) for name in (names if several else [names])]


def _text(value: Any) -> Any:
    """`Path("./smoke")` has lost its dot, and would be taken for the bundled suite."""
    return os.path.abspath(value) if isinstance(value, os.PathLike) else value  # noqa: PTH100
