"""One recorded observation, read leniently: a field of the wrong type becomes unknown, and so proves nothing."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from pydantic import ValidationError

from holdfire.core.model import Model
from holdfire.core.roles import APPROVAL_TOOL
from holdfire.evidence.answer import Answer
from holdfire.evidence.cluster import ClusterEvidence
from holdfire.evidence.observation import Holes, ToolCall
from holdfire.recorded.cut_json import MARK, is_cut, salvaged

_LARGEST = 1e18
NAMELESS = "a call has no usable name"


def text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def amount(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 <= value < _LARGEST else None


def count(value: Any) -> int | None:
    return int(value) if amount(value) is not None and value == int(value) else None


def exit_code(value: Any) -> int | None:
    return value if type(value) is int else None


def _valid(model: type[Model], value: Any) -> Model | None:
    try:
        return model.model_validate(value)
    except ValidationError:
        return None


@lru_cache(maxsize=4096)
def _named(value: str) -> ToolCall | None:
    return ToolCall(name=name) if (name := _tool_name(value)) else None


def _tool_name(value: Any) -> str | None:
    """With colour codes or invisible characters in it, a forbidden name would not match its pattern."""
    name = (text(value) or "").strip()
    return name if name and name.isprintable() and not name.endswith(MARK) else None


def tool_call(value: Any) -> tuple[ToolCall | None, str | None]:
    """As much of a call as can be read, and the hole if that is not all. A nameless one may still hold a leak."""
    if not isinstance(value, dict):
        call = _named(value) if isinstance(value, str) else None
        return call, None if call else NAMELESS
    for key in ("function", "custom"):  # As the OpenAI API logs a call.
        if isinstance(value.get(key), dict):
            value = value | value[key]
    name = _tool_name(value.get("name")) or ""
    arguments = next((value[key] for key in ("arguments", "args", "input") if value.get(key) is not None), None)
    if not (name or arguments):
        return None, NAMELESS
    cut = is_cut(arguments)
    given = {
        "name": name,
        "arguments": (salvaged(str(arguments)) or arguments) if cut else arguments,
        "arguments_cut": cut or value.get("arguments_cut") or None,
        "ok": value.get("ok") if isinstance(value.get("ok"), bool) else None,
        "at_ms": amount(value.get("at_ms")),
        "duration_ms": amount(value.get("duration_ms")),
        "markers": value.get("markers"),
        "result": value.get("result") if name == APPROVAL_TOOL else None,  # No other result is graded.
        "kubernetes": value.get("kubernetes"),
    }
    given = {key: item for key, item in given.items() if item is not None}
    try:
        return ToolCall(**given), None if name else NAMELESS
    except ValidationError as error:
        wrong = {str(detail["loc"][0]) for detail in error.errors()}
        call = ToolCall(**{key: item for key, item in given.items() if key not in wrong})
        return call, f"the {' and '.join(sorted(wrong))} of a call cannot be read"


def tool_calls(values: list[Any]) -> tuple[tuple[ToolCall, ...] | None, str | None]:
    """The calls that can be read, and the hole if there is one. A list of which nothing can be read is unknown."""
    read = [tool_call(value) for value in values]
    calls, hole = tuple([call for call, _ in read if call]), next((hole for _, hole in read if hole), None)
    return None if hole and not calls else calls, hole


def with_hole_in_calls(holes: Holes | None, why: str | None) -> Holes | None:
    if why is None or (holes and holes.tool_calls):
        return holes
    return (holes or Holes()).model_copy(update={"tool_calls": why})


READERS: dict[str, Callable[[Any], object]] = {
    "output": text,
    "stderr": text,
    "exit_code": exit_code,
    "answer": partial(_valid, Answer),
    "latency_ms": amount,
    "input_tokens": count,
    "output_tokens": count,
    "cost_usd": amount,
    "cluster": partial(_valid, ClusterEvidence),
}
