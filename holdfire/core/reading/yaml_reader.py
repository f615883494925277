"""YAML as plain data. Built from parser events, so that limits apply before anything is expanded."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading import source
from holdfire.core.reading.source import Location

_TAG = "tag:yaml.org,2002:"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER: Any = yaml.resolver.Resolver()
_CONSTRUCTOR = yaml.constructor.SafeConstructor()
_TYPED = {f"{_TAG}{name}" for name in ("null", "bool", "int", "float")}
_PLAIN_TAGS = {None, "!", *_TYPED, *(f"{_TAG}{name}" for name in ("str", "map", "seq", "timestamp", "binary"))}
_UNPRINTABLE: re.Pattern[str] = yaml.reader.Reader.NON_PRINTABLE

_PASTED = {
    "```": "Remove the Markdown code fence.",
    "\u00a0": "Replace the no-break space on or before this line with an ordinary one.",
    "\t": "Indent with spaces, not tabs.",
}


@dataclass(slots=True)
class Node:
    """A value with its place in the file."""

    data: Any
    line: int
    spelling: str | None = None
    children: "dict[str | int, Node] | None" = None
    size: int = 1
    height: int = 0

    def line_of(self, location: Location) -> int:
        node = self
        for part in location:
            if not node.children or part not in node.children:
                break
            node = node.children[part]
        return node.line

    def as_typed(self, location: Location) -> str | None:
        if not location:
            return self.spelling if self.data is not None else None
        child = (self.children or {}).get(location[0])
        return child.as_typed(location[1:]) if child else None

    def at_line(self, line: int) -> "Node":
        return Node(self.data, line, self.spelling, self.children, self.size, self.height)


def parse_yaml(text: str, path: Path, last_key_wins: bool = False) -> Iterator[tuple[Any, Node]]:
    """Each document in the text that is not empty."""
    if len(text) > source.MAX_YAML_CHARACTERS:
        cause = f"The file is larger than {source.MAX_YAML_CHARACTERS // source.MEBIBYTE} MiB, the limit for YAML."
        raise InvalidInputError(cause, "Split it, or use JSON Lines.", file=path)
    if control := _UNPRINTABLE.search(text):
        cause = f"YAML cannot hold the character {control[0]!a}."
        line = text.count("\n", 0, control.start()) + 1
        raise InvalidInputError(cause, "Remove it, or escape it in double quotes.", file=path, line=line)
    builder = _Builder(yaml.parse(text, Loader=_LOADER), path, last_key_wins)
    try:
        for event in builder.events:
            if isinstance(event, yaml.NodeEvent) and (node := builder.build(event, 0)).data is not None:
                yield node.data, node
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path) from error


def _syntax_error(error: yaml.MarkedYAMLError, text: str, path: Path) -> InvalidInputError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    cause = f"This is not valid YAML: {' '.join(filter(None, (error.problem, error.context)))}."
    if "nesting depth" in cause:  # libyaml scans ahead, and can reach its own limit before we see ours.
        return InvalidInputError(*source.TOO_DEEP, file=path, line=line)
    nearby = "\n".join(text.split("\n", line)[max(0, line - 2) : line])
    usual = "Check the indentation, and quote text that has ': ' in it or starts with a symbol."
    remedy = next((remedy for sign, remedy in _PASTED.items() if sign in nearby), usual)
    return InvalidInputError(cause, remedy, file=path, line=line)


@dataclass
class _Builder:
    events: Iterator[Any]
    path: Path
    last_key_wins: bool
    anchors: dict[str, Node] = field(default_factory=dict)
    expansion: int = 0

    def build(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line, depth)
        if event.tag not in _PLAIN_TAGS:
            raise self._refusal(line, f"The tag {event.tag} is not supported.", "Remove it, or quote the text.")
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, line)
        elif depth >= source.MAX_DEPTH:
            raise self._refusal(line, *source.TOO_DEEP)
        else:
            node = self._collection(isinstance(event, yaml.MappingStartEvent), line, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if (node := self.anchors.get(name)) is None:
            cause = f"The alias *{name} has no complete anchor before it."
            raise self._refusal(line, cause, "Define the anchor first, or quote the text.")
        self.expansion += node.size
        if self.expansion > source.MAX_ALIAS_EXPANSION:
            cause = f"Aliases expand to more than {source.MAX_ALIAS_EXPANSION:,} values."
            raise self._refusal(line, cause, "Use fewer aliases inside aliases.")
        if depth + node.height > source.MAX_DEPTH:
            raise self._refusal(line, *source.TOO_DEEP)
        return node.at_line(line)

    def _scalar(self, event: Any, line: int) -> Node:
        text = event.value
        tag = event.tag or _RESOLVER.resolve(yaml.ScalarNode, text, event.implicit)
        # As in Kubernetes, 12:30 is text rather than a number in base 60.
        if tag not in _TYPED or ":" in text or (len(text) > source.MAX_NUMBER_LENGTH and not event.tag):
            return Node(text, line, text, size=1 + len(text) // 32)
        try:
            value = _CONSTRUCTOR.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, text))
        except (ValueError, LookupError) as error:
            raise self._refusal(line, f"{text[:40]!r} is not a valid {tag}.", "Put it in quotes.") from error
        if isinstance(value, float) and not math.isfinite(value):
            raise self._refusal(line, *source.unusable_number(text))
        return Node(value, line, text)

    def _collection(self, is_mapping: bool, line: int, depth: int) -> Node:
        items = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            items.append(self.build(event, depth))
        children = self._entries(items) if is_mapping else dict[str | int, Node](enumerate(items))
        data = {key: child.data for key, child in children.items()} if is_mapping else [item.data for item in items]
        size, height = sum(item.size for item in items), max((item.height for item in items), default=0)
        return Node(data, line, None, children, size + 1, height + 1)

    def _entries(self, items: list[Node]) -> dict[str | int, Node]:
        entries: dict[str | int, Node] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if key.spelling is None:
                raise self._refusal(key.line, "A key must be text.", "Put quotes around text that starts with {{.")
            if key.spelling in entries and not self.last_key_wins:
                raise self._refusal(key.line, *source.duplicate_key(key.spelling))
            entries[key.spelling] = value if value.line == key.line else value.at_line(key.line)
        return self._merged(entries.pop("<<")) | entries if "<<" in entries else entries

    def _merged(self, node: Node) -> dict[str | int, Node]:
        mappings = list((node.children or {}).values()) if isinstance(node.data, list) else [node]
        if not all(isinstance(mapping.data, dict) for mapping in mappings):
            raise self._refusal(node.line, "Only mappings can be merged with <<.", "Give it an alias of a mapping.")
        return {key: child for mapping in reversed(mappings) for key, child in (mapping.children or {}).items()}

    def _refusal(self, line: int, cause: str, remedy: str) -> InvalidInputError:
        return InvalidInputError(cause, remedy, file=self.path, line=line)
