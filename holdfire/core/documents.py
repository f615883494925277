"""The one place where users' files are read: YAML, JSON and JSON Lines, however they were saved."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.json_reader import parse_json
from holdfire.core.reading.problems import Problem, explain, locate
from holdfire.core.reading.source import MAX_BYTES, Location, Positions, decode, read_bytes
from holdfire.core.text import printable

ModelT = TypeVar("ModelT", bound=BaseModel)

_MOST_PROBLEMS = 10
_MOST_EXAMINED = 200
_WANTS_TEXT = ("string_type", "literal_error", "enum")


@dataclass(frozen=True, slots=True)
class Document:
    """Data parsed from a user's file, which knows the line of each value so that errors can point to it."""

    path: Path
    data: Any
    positions: Positions
    root: tuple[str | int, ...] = ()
    """Where `data` lies in the file's document, if it is only a part."""

    def line_of(self, location: Location) -> int | None:
        return self.positions.line_of((*self.root, *location))

    def as_typed(self, location: Location) -> str | None:
        """The spelling of an unquoted YAML value: `yes`, `1.0`, `010`."""
        return self.positions.as_typed((*self.root, *location))

    def part(self, key: str | int) -> "Document":
        return Document(self.path, self.data[key], self.positions, (*self.root, key))

    def parts(self) -> Iterator["Document"]:
        """The items of a list, or the values of a mapping."""
        return map(self.part, self.data if isinstance(self.data, dict) else range(len(self.data)))

    def error(self, cause: str, remedy: str, location: Location = ()) -> InvalidInputError:
        return InvalidInputError(printable(cause), printable(remedy), file=self.path, line=self.line_of(location))

    def validate(self, model: type[ModelT]) -> ModelT:
        data = self.data
        while True:
            try:
                return model.model_validate(data)
            except ValidationError as error:
                retyped = self._with_text_as_typed(data, error)
                if retyped is None:
                    raise self._refusal(explain(error.errors()[:_MOST_EXAMINED], data, model)) from error
                data = retyped

    def _with_text_as_typed(self, data: Any, error: ValidationError) -> Any:
        """A copy in which numbers and booleans are spelled out where the model wants text. None if there are none."""
        spellings = {}
        for detail in error.errors():
            location, value = locate(data, detail)
            wants_text = detail["type"] in _WANTS_TEXT and isinstance(value, int | float) and location
            if wants_text and (spelling := self.as_typed(location)) is not None:
                spellings[location] = spelling
        if not spellings:
            return None
        copy = json.loads(json.dumps(data))  # Unlike deepcopy, this separates what aliases share.
        for location, spelling in spellings.items():
            parent = copy
            for part in location[:-1]:
                parent = parent[part]
            parent[location[-1]] = spelling
        return copy

    def _refusal(self, problems: list[Problem]) -> InvalidInputError:
        first, *others = problems[:_MOST_PROBLEMS]
        lines = [first.remedy, *(str(self.error(other.cause, other.remedy, other.location)) for other in others)]
        if len(problems) > _MOST_PROBLEMS:
            lines.append("More problems follow these.")
        return self.error(first.cause, "\n".join(lines), first.location)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The file's text, with no byte order mark and with Unix line ends."""
    return decode(read_bytes(path, limit), path)


def parse_documents(text: str, path: Path, last_key_wins: bool = False) -> Iterator[Document]:
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix not in (".yaml", ".yml") and text.lstrip()[:1] in "[{"):
        return (Document(path, data, positions) for data, positions in parse_json(text, path, last_key_wins))
    from holdfire.core.reading.yaml_reader import parse_yaml  # Commands given only JSON start sooner.

    return (Document(path, data, positions) for data, positions in parse_yaml(text, path, last_key_wins))


def read_documents(path: Path) -> list[Document]:
    return list(parse_documents(read_text(path), path))


def read_document(path: Path) -> Document:
    documents = read_documents(path)
    if not documents:
        raise InvalidInputError("The file is empty.", "Check that it was saved.", file=path, line=1)
    if len(documents) > 1:
        raise documents[1].error("A second document starts here.", "Keep one document in this file.")
    return documents[0]
