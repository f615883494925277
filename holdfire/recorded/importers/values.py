"""Looking into JSON that another tool wrote, where any value may be missing or of another type."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from holdfire.core.usage import NumberT, sum_if_known
from holdfire.evidence.manifests import mappings
from holdfire.recorded.fields import amount

Json = dict[str, Any]


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def each(value: Any) -> list[Json]:
    """Of a list of calls or attempts. What cannot be read stays as an empty one, so that it is missed, not dropped."""
    if value is None:
        return []
    return [mapping(item) for item in value] if isinstance(value, list) else [{}]


def first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def name(*values: Any) -> str | None:
    """The first value that can name something."""
    return next((text for value in values if type(value) in (str, int) and (text := str(value).strip())), None)


def prose(content: Any) -> str | None:
    """Of a message that is a string or a list of parts. Reasoning and media are left out."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = [first(part.get("text"), part.get("content")) for part in mappings(content) if part.get("type") == "text"]
    return "\n".join(text for text in texts if isinstance(text, str))


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def total(values: Iterable[Any], read: Callable[[Any], NumberT | None]) -> NumberT | None:
    """None if there is none, or if one is missing or unusable: part of a sum must not pass for the whole."""
    numbers = [read(value) for value in values]
    return sum_if_known(numbers) if numbers else None


def instant(value: Any) -> float | None:
    """Milliseconds since 1970, from ISO 8601 or from such a number."""
    if not isinstance(value, str):
        return amount(value)
    try:
        moment = datetime.fromisoformat(value)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000
    except (ValueError, OverflowError):
        return None


def between(start: Any, end: Any) -> float | None:
    began, ended = instant(start), instant(end)
    return None if began is None or ended is None else amount(round(ended - began, 3))
