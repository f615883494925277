"""Untrusted text, made fit to show or read as JSON."""

import difflib
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

# Controls except tab and newline; bidirectional overrides; line separators; what UTF-8 or XML cannot hold.
_HARMFUL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out the characters that could move the cursor or reorder a line. Tabs and newlines stay."""
    return _HARMFUL.sub(lambda match: ascii(match[0])[1:-1], text)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def abridged(text: str, limit: int) -> str:
    """Without its middle: an answer, and the cause in a traceback, come last."""
    if len(text) <= limit:
        return text
    head = limit // 2
    return f"{text[:head]}…{text[len(text) - (limit - head - 1) :]}"


def abridged_lines(lines: Sequence[str], most: int) -> list[str]:
    """The first few and the last, with a line that says how many lie between."""
    if len(lines) <= most + 1:
        return list(lines)
    head, left_out = most // 4, len(lines) - most
    return [*lines[:head], f"… {counted(left_out, 'line')} left out …", *lines[head + left_out :]]


def one_line(text: str, limit: int = 400) -> str:
    return printable(abridged(" ".join(text.split()), limit))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Iterable[str], most: int = 5) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    matches = difflib.get_close_matches(word[:100].strip().lower(), list(choices), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A remedy for a name that is not among `choices`."""
    names = sorted(choices)
    match = nearest(word, names)
    return f"Did you mean {match!r}?" if match else f"Use one of: {listed(names, 40)}."


def json_or_none(content: str | bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None
