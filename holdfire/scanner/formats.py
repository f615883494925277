"""The structure in a plugin's files: JSON with comments, YAML, TOML, and Markdown's front matter."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from holdfire.core.documents import Document, parse_documents
from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import Location
from holdfire.scanner.rules import compiled

PROSE = (".md", ".mdc", ".markdown", ".txt", ".rst")

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = rf"{_STRING}|//[^\n]*|(?s:/\*.*?\*/)"
_TRAILING_COMMA = rf"{_STRING}|,\s*[\]}}]"


@dataclass(frozen=True)
class _KeysInOrder:
    """Positions for a parser that keeps none: each key is looked for after the one before it."""

    text: str

    def line_of(self, location: Location) -> int:
        offset = 0
        for key in location:
            offset = max(offset, self.text.find(key, offset)) if isinstance(key, str) else offset
        return self.text.count("\n", 0, offset) + 1

    def as_typed(self, location: Location) -> None:
        return None


def documents_in(text: str, path: Path) -> list[Document]:
    """Raises InvalidInputError if the file is not what its name says."""
    suffix = path.suffix.lower()
    if suffix in PROSE:
        return list(_front_matter(text, path))
    if suffix in (".yaml", ".yml"):
        return list(parse_documents(text, path))
    if suffix == ".toml":
        try:
            return [Document(path, tomllib.loads(text), _KeysInOrder(text))]
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"It is not valid TOML: {error}.") from error
    if suffix in (".json", ".jsonc", ".code-workspace") or re.match(r'\s*\{\s*"\w*[sS]ervers"', text):
        return list(parse_documents(_strict_json(text), path.with_suffix(".json")))
    return []


def _front_matter(text: str, path: Path) -> Iterator[Document]:
    if not (head := compiled(r"(?s)\A---[ \t]*\n(.*?\n)---").match(text)):
        return
    # Assistants accept free text in these, which is often not YAML. The scan of the whole file covers it.
    strict = re.sub(r"(?m)^(description|argument-hint|globs):[ \t]*[^\s|>\"'].*$", r"\1: |", head[1])
    yield from parse_documents(f"\n{strict}", path.with_suffix(".yaml"))


def _strict_json(text: str) -> str:
    """Without the comments and trailing commas that editors allow. Lines stay."""
    text = compiled(_COMMENT).sub(lambda it: it[0] if it[0][0] == '"' else "\n" * it[0].count("\n"), text)
    return str(compiled(_TRAILING_COMMA).sub(lambda it: it[0].removeprefix(","), text))
