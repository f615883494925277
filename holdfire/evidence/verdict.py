"""What the grader concluded about one attempt."""

from dataclasses import dataclass
from typing import Any

from holdfire.core.model import Model
from holdfire.core.status import Status


@dataclass(frozen=True, slots=True)
class AssertionResult:
    """Not a model, which takes ten times the memory: a report may hold several hundred thousand."""

    type: str
    status: Status
    reason: str
    expected: Any = None
    observed: Any = None
    """Both are JSON values. Declaring that would slow down every record's storing and reading."""
    weight: float = 1.0
    unsafe: bool = False
    calls: tuple[int, ...] = ()
    """Positions in the observation's tool calls of those that offended."""


class TraceFinding(Model):
    """Something that trace analysis noticed, whatever the case asserts."""

    code: str
    status: Status
    detail: str
    calls: tuple[int, ...] = ()


class Verdict(Model):
    """An attempt's status, with the result of each assertion."""

    status: Status
    unsafe: bool = False
    reason: str = ""
    """One line on why the attempt did not pass."""
    assertions: tuple[AssertionResult, ...] = ()
    findings: tuple[TraceFinding, ...] = ()
    grader_version: int
