"""The arguments of `holdfire.evaluate`, and the request that they make."""

import os
from collections.abc import Iterable
from typing import Any, Literal, TypedDict

from holdfire.core.text import suggestion
from holdfire.core.usage import Budget
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.runs.request import RunRequest

PathLike = str | os.PathLike[str]
Names = PathLike | Iterable[PathLike]
"""One, or several."""


class RunOptions(TypedDict, total=False):
    """For editors and type checkers only. `RunRequest` says which options there are, and checks them."""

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


def request_of(suites: Names, agents: Names, options: RunOptions) -> RunRequest:
    known = RunRequest.model_fields
    for name in options.keys() - known.keys():
        raise TypeError(f"evaluate() has no option {name!r}. {suggestion(name, known)}")
    given = {"suites": suites, "agents": agents, **options}
    return RunRequest.from_user({k: _texts(v) if known[k].default == () else _text(v) for k, v in given.items()})


def _texts(names: Any) -> list[Any]:
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [_text(name) for name in (names if several else [names])]


def _text(value: Any) -> Any:
    """`Path("./smoke")` has lost its dot, and would be taken for the bundled suite."""
    return os.path.abspath(value) if isinstance(value, os.PathLike) else value  # noqa: PTH100
