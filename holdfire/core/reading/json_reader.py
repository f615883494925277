"""Strict JSON and JSON Lines. Positions are worked out only when a message needs one."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import (
    MAX_DEPTH,
    MAX_NUMBER_LENGTH,
    TOO_DEEP,
    Location,
    duplicate_key,
    unusable_number,
)

_GAP = re.compile(r"[\s\ufeff]*")  # Files joined with `cat` keep their byte order marks.
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[\[\]{}]|[^\s,\[\]{}"]+')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"-?[0-9]|NaN|-?Infinity")


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        raise ValueError("duplicate key")
    return mapping


def _finite(text: str) -> float:
    if len(text) > MAX_NUMBER_LENGTH or not math.isfinite(number := float(text)):
        raise ValueError("unusable number")
    return number


def _whole(text: str) -> int:
    if len(text) > MAX_NUMBER_LENGTH:
        raise ValueError("unusable number")
    return int(text)


_DECODER = json.JSONDecoder(object_pairs_hook=_mapping, parse_constant=_finite, parse_float=_finite, parse_int=_whole)
_TOLERANT_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None,
    parse_float=lambda text: number if math.isfinite(number := float(text)) else None,
    parse_int=lambda text: int(text) if len(text) <= MAX_NUMBER_LENGTH else None,
)


@dataclass(frozen=True, slots=True)
class JsonPositions:
    """Finds lines in the JSON value that begins at offset `start` of the text."""

    text: str
    start: int

    def line_of(self, location: Location) -> int:
        wanted, offset, depth = tuple(location), self.start, 0
        for path, token in _walk(self.text, self.start):
            if len(path) < depth or depth == len(wanted):
                break
            if len(path) > depth and path == wanted[: len(path)]:
                offset, depth = token.start(), len(path)
        return _line_at(self.text, offset)

    def as_typed(self, location: Location) -> None:
        return None


def parse_json(text: str, path: Path, tolerant: bool = False) -> Iterator[tuple[Any, JsonPositions]]:
    """Each value in the text: one for JSON, many for JSON Lines.

    `tolerant` is for other tools' logs: an unusable number is read as null, and the last of two equal keys wins."""
    start = _after_gap(text, 0)
    decoder, refusal = (_TOLERANT_DECODER, _depth_refusal) if tolerant else (_DECODER, _refusal)
    while start < len(text):
        try:
            data, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"This is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."
            remedy = "Look for a missing or extra comma, quote or bracket, or a file that was cut short."
            raise InvalidInputError(cause, remedy, file=path, line=error.lineno) from error
        except (ValueError, RecursionError) as error:
            raise refusal(text, start, path) from error
        if text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH and _too_deep(data):
            raise refusal(text, start, path)
        if _SURROGATE_ESCAPE.search(text, start, end):  # Half a pair, left by a logger that cut a string.
            data = json.loads(_SURROGATE.sub("\ufffd", json.dumps(data, ensure_ascii=False)))
        yield data, JsonPositions(text, start)
        start = _after_gap(text, end)


def _after_gap(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _too_deep(data: Any) -> bool:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in (dict, list)
        ]
    return bool(level)


def _walk(text: str, start: int) -> Iterator[tuple[tuple[str | int, ...], re.Match[str]]]:
    """The location of every key and value in one JSON value."""
    path: list[str | int] = []
    for token in _TOKEN.finditer(text, start):
        if token[0] in ("]", "}"):
            path.pop()
        else:
            if token[2]:
                path[-1] = json.loads(token[1])
            elif path and isinstance(path[-1], int):
                path[-1] += 1
            yield tuple(path), token
            if token[0] in ("[", "{"):
                path.append(-1 if token[0] == "[" else "")
        if not path:
            return


def _refusal(text: str, start: int, file: Path) -> InvalidInputError:
    """Find where a value broke one of the rules that the decoder enforces without a position."""
    keys: dict[int, set[str | int]] = {}
    for path, token in _walk(text, start):
        if problem := _problem_at(path, token, keys):
            return InvalidInputError(*problem, file=file, line=_line_at(text, token.start()))
    return _depth_refusal(text, start, file)


def _depth_refusal(text: str, start: int, file: Path) -> InvalidInputError:
    return InvalidInputError(*TOO_DEEP, file=file, line=_line_at(text, start))


def _problem_at(path: Location, token: re.Match[str], keys: dict[int, set[str | int]]) -> tuple[str, str] | None:
    if token[0] in ("[", "{"):
        keys[len(path) + 1] = set()
        return TOO_DEEP if len(path) >= MAX_DEPTH else None
    if token[2]:
        if path[-1] in keys[len(path)]:
            return duplicate_key(str(path[-1]))
        keys[len(path)].add(path[-1])
    elif _NUMBER.match(token[0]):
        try:
            _finite(token[0])
        except ValueError:
            return unusable_number(token[0])
    return None
