"""JSON text that breaks off, as at a limit on its length, and what can still be read of it."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.json_reader import parse_json

MARK = "…"
"""Ends a string that was cut, so that `prod` out of `production` equals no pattern that the whole would not."""

_OPENS = re.compile(r'\s*(?:\{\s*(?:"|\Z)|\[\s*(?:[{"]|\Z))')
_HALF_AN_ESCAPE = re.compile(r"(?:\\u[dD][89abAB][0-9a-fA-F]{2})?(?:\\(?:u[0-9a-fA-F]{0,3})?)?\Z")
_HALF_A_VALUE = re.compile(r"[a-zE.+-]{0,4}\s*|\s*(?:\.\.\.|…)[^\"]{0,60}")


def embedded(value: Any) -> Any:
    """Model APIs and span attributes keep JSON inside strings."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        [(parsed, _)] = parse_json(value, Path(), tolerant=True)
    except (InvalidInputError, ValueError):
        return value
    return parsed


def is_cut(value: Any) -> bool:
    """Whether it is text that begins as JSON and cannot be read to its end."""
    if not (isinstance(value, str) and _OPENS.match(value)):
        return False
    try:
        json.loads(value)
    except (ValueError, RecursionError):
        return True
    return False


def salvaged(text: str) -> Any:
    """What stands before the cut. None if the text is wrong in another way."""
    before = text[:-12] + _HALF_AN_ESCAPE.sub("", text[-12:])
    if (len(before) - len(before.rstrip("\\"))) % 2 == 0:  # Otherwise its backslash was itself escaped.
        text = before
    try:
        json.loads(f"{text} ")  # Without the space, a whole escape at the end is called invalid.
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated string"):
            return _partial(text + MARK)
        if _HALF_A_VALUE.fullmatch(text, error.pos):
            return _partial(text.rstrip("0123456789.+-"))  # A number may have had more digits.
    except (ValueError, RecursionError):
        pass
    return None


def _partial(text: str) -> Any:
    try:
        held = embedded(json.dumps(from_json(text, allow_partial="trailing-strings")))
    except (ValueError, TypeError):
        return None
    return None if isinstance(held, str) else held
