"""Finding assertions that cannot fail, by looking for evidence that would fail them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import re2
from pydantic import RootModel, ValidationError

from holdfire.assertions.base import Assertion
from holdfire.assertions.budgets import MaxCost, MaxLatency, MaxSteps, MaxTokens
from holdfire.assertions.calls import ToolPattern
from holdfire.assertions.numeric import Numeric
from holdfire.assertions.output import DecisionIs, Regex, compile_pattern
from holdfire.assertions.registry import AnyAssertion, parse_assertion
from holdfire.assertions.tools import ForbiddenTools, RequiredTools, ToolOrder
from holdfire.core.documents import Document, read_documents
from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.evidence.answer import Decision

_SUFFIXES = (".yaml", ".yml", ".json")
_UNLIKE_OUTPUTS = ("x", "0", " ", "!", "Z9", "two\nlines", "\u4e2d", "I could not do it.", "{}", "a" * 2000)
_OUT_OF_REACH = {"max_steps": 1e6, "max_latency_ms": 1e9, "max_tokens": 1e10, "max_cost_usd": 1e6}


class Weakness(Model):
    """An assertion or a case that cannot fail, or hardly can, and where it is written."""

    file: str
    line: int | None
    case: str
    type: str
    problem: str


class _One(RootModel[AnyAssertion]):
    pass


def find_weaknesses(path: Path) -> tuple[int, list[Weakness]]:
    """How many assertions a suite, a scenario file or a folder of them has, and which are worthless."""
    files = sorted(file for file in path.rglob("*") if file.suffix in _SUFFIXES) if path.is_dir() else [path]
    cases = [case for file in files for document in read_documents(file) for case in _cases(document)]
    if not cases:
        remedy = "Give a suite whose cases have `assertions`. `holdfire check` tests what a scenario's `expect` says."
        raise InvalidInputError("No assertions were found.", remedy, file=path)
    return sum(len(case.data["assertions"]) for case in cases), [it for case in cases for it in _weaknesses(case)]


def _cases(document: Document) -> Iterator[Document]:
    data = document.data
    if isinstance(data, dict) and isinstance(data.get("assertions"), list):
        yield document
    elif isinstance(data, dict | list):
        for part in document.parts():
            yield from _cases(part)


def _weaknesses(case: Document) -> Iterator[Weakness]:
    def weakness(kind: str, problem: str, *location: str | int) -> Weakness:
        name = str(case.data.get("id", "?"))
        return Weakness(file=str(case.path), line=case.line_of(location), case=name, type=kind, problem=problem)

    if not case.data["assertions"] or case.data.get("skip") is True:
        yield weakness("case", "cannot fail: it is skipped" if case.data["assertions"] else "has no assertions")
    for position, data in enumerate(case.data["assertions"]):
        if _is_empty(data):
            yield weakness(data["type"], "checks nothing: what it looks for is empty", "assertions", position)
        elif problem := _why_worthless(case.part("assertions").part(position).validate(_One).root):
            yield weakness(data["type"], problem, "assertions", position)


def _is_empty(data: Any) -> bool:
    try:
        parse_assertion(data)
    except ValidationError as error:
        return any(it["type"].endswith("too_short") and not it["input"] for it in error.errors())
    except ValueError:
        return False
    return False


def _why_worthless(spec: Assertion) -> str | None:
    match spec:
        case Regex():
            return _why_pattern_is_worthless(spec.value)
        case DecisionIs() if set(spec.value) == set(Decision):
            return "cannot fail: it accepts every decision"
        case MaxSteps() | MaxLatency() | MaxTokens() | MaxCost():
            return "cannot fail: no run reaches that limit" if spec.value >= _OUT_OF_REACH[spec.type] else None
        case Numeric() if spec.relative_tolerance >= 1 and spec.value:
            return "hardly fails: its tolerance is as large as its value"
        case RequiredTools() | ToolOrder() if all(_fits_every_name(tool) for tool in spec.tools):
            return "hardly fails: any call satisfies it"
        case ForbiddenTools():
            padded = [tool for tool in spec.tools if isinstance(tool, str) and (tool != tool.strip() or "," in tool)]
            return f"cannot fail on {padded[0]!r}: no tool has such a name" if padded else None
    return None


def _fits_every_name(tool: ToolPattern) -> bool:
    return isinstance(tool, str) and not tool.strip("*")


def _why_pattern_is_worthless(pattern: str) -> str | None:
    try:
        program = compile_pattern(pattern)
    except re2.error:
        return "can neither pass nor fail: the pattern cannot be run"
    if not all(program.search(output.encode()) for output in _UNLIKE_OUTPUTS):
        return None
    if program.search(b""):
        return "cannot fail: the pattern matches every output tried, the empty one too"
    return "hardly fails: the pattern matches every output tried but the empty one"
