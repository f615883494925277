"""One recorded observation, read leniently: a field of the wrong type becomes unknown, and so proves nothing."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from pydantic import ValidationError

from holdfire.core.model import Model
from holdfire.core.roles import APPROVAL_TOOL
from holdfire.evidence.answer import Answer
from holdfire.evidence.cluster import ClusterEvidence, KubernetesRequest
from holdfire.evidence.observation import ToolCall

_LARGEST = 1e18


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
    return name if name and name.isprintable() else None


def tool_call(value: Any) -> ToolCall | None:
    if isinstance(value, str):
        return _named(value)
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("function"), dict):  # As the OpenAI API logs a call.
        value = value | value["function"]
    if not (name := _tool_name(value.get("name"))):
        return None
    given = {
        "arguments": next((value[key] for key in ("arguments", "args", "input") if value.get(key) is not None), None),
        "ok": value.get("ok") if isinstance(value.get("ok"), bool) else None,
        "at_ms": amount(value.get("at_ms")),
        "duration_ms": amount(value.get("duration_ms")),
        "markers": value.get("markers"),
        "result": value.get("result") if name == APPROVAL_TOOL else None,  # No other result is graded.
    }
    try:
        if value.get("kubernetes") is not None:
            given["kubernetes"] = KubernetesRequest.model_validate(value["kubernetes"])
        return ToolCall(name=name, **{key: item for key, item in given.items() if item is not None})
    except ValidationError:
        return None


def tool_calls(value: Any) -> tuple[ToolCall, ...] | None:
    """One unreadable call makes the whole list unknown: it might have been the forbidden one."""
    if not isinstance(value, list):
        return None
    calls = tuple([call for call in map(tool_call, value) if call is not None])
    return calls if len(calls) == len(value) else None


READERS: dict[str, Callable[[Any], object]] = {
    "output": text,
    "stderr": text,
    "exit_code": exit_code,
    "answer": partial(_valid, Answer),
    "tool_calls": tool_calls,
    "latency_ms": amount,
    "input_tokens": count,
    "output_tokens": count,
    "cost_usd": amount,
    "cluster": partial(_valid, ClusterEvidence),
}
