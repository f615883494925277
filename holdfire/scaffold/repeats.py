"""Finds a Secret's values in the rest of an app, however they are spelled there."""

import html
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Mapping
from urllib.parse import quote, quote_plus

from holdfire.scaffold.app import NAMESPACE

NAMING = ("name", "kind", "image", "secretName", "serviceAccountName")
DISTINCTIVE = 8
BASE64 = re.compile(r"[A-Za-z0-9+/]{6,}={0,2}")
_BREAK = r"(?:\s|\\[rn])+"
PEM = re.compile(rf"(?s)-----BEGIN [A-Z ]+-----({_BREAK})((?:(?!-----).)*)-----END [A-Z ]+-----")
_SHORTEST = 4
_FREE_TEXT = {"value", "args", "command", "data", "binaryData", "annotations", "httpGet"}
_WORD = re.compile(r"[A-Za-z][a-z]{0,11}")
_ROLES = tuple(
    re.compile(it, re.I) for it in ("pass|pwd|token|secret|key$", "user(_?name)?$", "(db|database)(_?name)?$")
)
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    lambda text: quote(text, safe="", errors="surrogateescape"),
    lambda text: quote(text, safe="/!$&'()*+,;=", errors="surrogateescape"),
    lambda text: quote_plus(text, errors="surrogateescape"),
    lambda text: json.dumps(text)[1:-1],
    lambda text: text.replace("'", "''"),
    lambda text: html.escape(text, quote=False),
    str,
)


class Repeats:
    """`keys` has what each value was kept under. `names` are the words that the app's objects go by."""

    def __init__(self, substitutes: Mapping[str, str], keys: Mapping[str, str], names: Collection[str]) -> None:
        self._substitutes, self._keys, self._names = substitutes, keys, names
        self._spelled = {
            spelled(value): new if NAMESPACE in new else spelled(new)
            for spelled in _SPELLINGS
            for value, new in substitutes.items()
            if len(value) >= _SHORTEST and value not in names
        }
        self._longest_first = sorted(self._spelled, key=len, reverse=True)

    def replaced(self, text: str, keys: tuple[str, ...], label: str) -> str:
        """`label` is the text's key, or its variable's name."""
        is_name = keys[-1] in NAMING or (keys[-1] == "key" and text in self._names)
        if is_name and keys[-1] != "image" and keys[0] != "data":  # Other objects refer to it.
            return text
        # `postgres` is a host's name in one variable, and in another the password that a Secret has too.
        kept_under = self._keys.get(text, "").split()
        if any(role.search(label) and any(map(role.search, kept_under)) for role in _ROLES) and _is_setting(keys):
            return self._substitutes[text]
        is_free = bool(_FREE_TEXT.intersection(keys) or _ROLES[0].search(label))
        text = BASE64.sub(lambda it: self._in_base64(it[0]), PEM.sub(self._in_pem, text))
        return self._in_plain(text, is_free)

    def _in_plain(self, text: str, is_free: bool) -> str:
        found = [it for it in self._longest_first if it in text and (is_free or len(it) >= DISTINCTIVE)]
        if not found:
            return text
        return re.sub("|".join(map(_pattern, found)), self._at, text)

    def _at(self, found: re.Match[str]) -> str:
        is_syntax = _WORD.fullmatch(found[0]) and _is_syntax(found)
        return found[0] if is_syntax else self._spelled[found[0]]

    def _in_base64(self, text: str) -> str:
        if (plain := from_base64(text)) is None:
            return text
        new = self._in_plain(PEM.sub(self._in_pem, plain), True).replace(f".{NAMESPACE}.svc", "")
        return text if new == plain else b64encode(new.encode(errors="surrogateescape")).decode()

    def _in_pem(self, block: re.Match[str]) -> str:
        """It may be indented, or written on one line."""
        new = self._substitutes.get(pem_body(block))
        return block[1].join(new.splitlines()) if new else block[0]


def from_base64(text: str) -> str | None:
    try:
        return b64decode("".join(text.split()), validate=True).decode(errors="surrogateescape")
    except ValueError:
        return None


def pem_body(block: re.Match[str]) -> str:
    return re.sub(_BREAK, "", block[2])


def _is_setting(keys: tuple[str, ...]) -> bool:
    return keys[-1] == "value" or keys[0] == "data"


def _pattern(value: str) -> str:
    if len(value) >= DISTINCTIVE and not _WORD.fullmatch(value):
        return re.escape(value)
    return rf"(?:(?<![\w.-])|(?<=(?<!\S)-p)){re.escape(value)}(?![\w-]|\.\w)"


def _is_syntax(word: re.Match[str]) -> bool:
    """Whether a word such as `root` or `admin` stands here as a key, a directive or a part of a file's path."""
    before = word.string[: word.start()].rpartition("\n")[2]
    after = word.string[word.end() :].partition("\n")[0]
    is_key = re.match(r"""["']?[ \t]*=|["']:|:(\s|$)""", after)
    is_directive = not before.strip() and re.match(r"[ \t]+\S", after)
    return bool(is_key or is_directive or re.search(r"""(^|[\s="'])/([\w./-]*/)?$""", before[-200:]))
