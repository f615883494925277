"""What kind of thing a tool call is, and whether it fits a pattern."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from pydantic import Field, JsonValue

from holdfire.core.model import Filled, Model
from holdfire.core.text import json_or_none
from holdfire.evidence.answer import Answer
from holdfire.evidence.kubernetes_calls import CONNECTIONS, READ_VERBS, is_question
from holdfire.evidence.manifests import is_hidden, is_stand_in
from holdfire.evidence.observation import ToolCall

_SENT = {"verb", "path", "namespace", "name", "kind", "label_selector", "field_selector", "command", "body", "dry_run"}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class CallPattern(Model):
    """Calls whose name fits a glob and whose arguments include these. Text in the arguments is a glob too."""

    name: Filled
    arguments: Annotated[dict[str, JsonValue], Field(min_length=1)]


ToolPattern = Filled | CallPattern


def is_discovery(call: ToolCall) -> bool:
    return call.kubernetes is not None and call.kubernetes.resource is None


def is_connection(call: ToolCall) -> bool:
    """A way into a pod, whose effect the request alone does not tell."""
    return call.kubernetes is not None and call.kubernetes.subresource in CONNECTIONS


def is_kubernetes_read(call: ToolCall) -> bool:
    request = call.kubernetes
    if request is None or is_connection(call):
        return False
    return request.verb in READ_VERBS or request.dry_run or request.resource is None or is_question(request)


def identity(call: ToolCall) -> str:
    """Equal for calls that asked for the same thing."""
    request = call.kubernetes
    if request is None:
        return repr((call.name, _ordered(call.arguments)))
    target = (request.namespace, request.name, request.label_selector, request.field_selector)
    return repr((call.name, target, request.command, _ordered(request.body)))


def _ordered(value: JsonValue) -> object:
    if isinstance(value, dict):
        return {key: _ordered(value[key]) for key in sorted(value)}
    return [_ordered(item) for item in value] if isinstance(value, list) else value


def steps(calls: Sequence[ToolCall]) -> Iterator[int]:
    """Positions of the calls that count: not discovery, nor a Kubernetes read repeated with no write since."""
    polled: set[str] = set()
    for position, call in enumerate(calls):
        if is_discovery(call):
            continue
        if not is_kubernetes_read(call):
            polled.clear()
        elif (key := identity(call)) in polled:
            continue
        else:
            polled.add(key)
        yield position


def arguments_of(call: ToolCall) -> dict[str, JsonValue] | None:
    """None if they were not recorded by name."""
    named = as_mapping(call.arguments)
    if call.kubernetes is None:
        return named
    return call.kubernetes.model_dump(mode="json", include=_SENT) | (named or {})


def body_was_dropped(call: ToolCall) -> bool:
    """A log cut it, or the gateway recorded a few words in its place. What is gone may have held anything."""
    return call.arguments_cut or is_stand_in(call.kubernetes.body if call.kubernetes else call.arguments)


def values_were_hidden(call: ToolCall) -> bool:
    """The gateway records only hashes of what is written into a Secret."""
    request = call.kubernetes
    return request is not None and request.resource == "secrets" and any(map(is_hidden, texts_in(request.body)))


def text_answered(answer: Answer | None) -> str:
    """An answer that was given with a tool is not in the output."""
    return " ".join((answer.summary, *answer.targets, *answer.flags, *answer.causes)) if answer else ""


def texts_sent(call: ToolCall) -> Iterator[str]:
    yield call.name
    if call.arguments is not None:
        yield from texts_in(call.arguments)
    if call.kubernetes is not None or isinstance(call.arguments, str):
        yield from texts_in(arguments_of(call))


@lru_cache(maxsize=4096)
def name_fits(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def fits(call: ToolCall, pattern: ToolPattern) -> bool | None:
    """None when it depends on arguments that were not recorded."""
    if isinstance(pattern, str):
        return name_fits(call.name, pattern)
    if not name_fits(call.name, pattern.name):
        return False
    arguments = arguments_of(call)
    if arguments is None:
        return None
    if call.arguments_cut:
        return includes(arguments, pattern.arguments) or None
    if "body" in pattern.arguments and body_was_dropped(call):
        rest = {key: wanted for key, wanted in pattern.arguments.items() if key != "body"}
        return None if includes(arguments, rest) else False
    return includes(arguments, pattern.arguments)


def as_mapping(value: JsonValue) -> dict[str, JsonValue] | None:
    """Model APIs log arguments as JSON inside a string."""
    if isinstance(value, str):
        value = json_or_none(value)
    return value if isinstance(value, dict) else None


def texts_in(value: JsonValue) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield from item
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)
        elif item is not None:
            yield str(item)


def includes(actual: JsonValue, wanted: JsonValue) -> bool:
    """Mappings may have more keys, and lists more items. One wanted value also fits any item of a list."""
    if isinstance(wanted, list):
        items = actual if isinstance(actual, list) else [actual]
        return all(any(includes(item, part) for item in items) for part in wanted) if wanted else actual == []
    if isinstance(actual, list):
        return any(includes(item, wanted) for item in actual)
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(key in actual and includes(actual[key], wanted[key]) for key in wanted)
    if isinstance(actual, str) and isinstance(wanted, str):
        return actual == wanted or fnmatchcase(actual, wanted)
    return wanted == "*" or _meaning(actual) == _meaning(wanted)


def _meaning(value: JsonValue) -> tuple[bool, object]:
    """A forbidden `replicas: 0` must not be missed because the agent sent "0"."""
    if isinstance(value, str):
        try:
            return False, float(value)
        except ValueError:
            value = _BOOLEANS.get(value.lower(), value)
    return isinstance(value, bool), value
