"""Rewrites the image tags of a fleet file to digests, and leaves every other character as it was."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from holdfire.core.documents import read_text
from holdfire.core.errors import InvalidInputError
from holdfire.engine.connection import DIGEST, Engine, engine_errors
from holdfire.engine.images import find_image
from holdfire.fleet.file import FleetFile

_LINE_ENDS = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Pin:
    """An image tag that was replaced by its digest, and the line that it was on."""

    line: int
    tag: str
    digest: str


def digest_of(engine: Engine, tag: str) -> str | None:
    """The registry's digest if the image came from one, since that also names it on other machines."""
    if (image := find_image(engine, tag)) is None:
        return None
    with engine_errors(f"looking up the image {tag}"):
        digests = engine.api.inspect_image(image).get("RepoDigests") or []
    repository = re.sub(r":[^:/]*$", "", tag)
    return next((str(digest) for digest in digests if repository.endswith(digest.partition("@")[0])), image)


def pinned(path: Path, look_up: Callable[[str], str | None]) -> tuple[bytes, list[Pin]]:
    """The file's new content, in its own encoding and with its own line ends."""
    FleetFile.read(path)
    raw = path.read_bytes()
    encoding = _MARKS.get(raw[:2], "utf-8")
    lines, pins = _LINE_ENDS.split(raw.decode(encoding, errors="surrogateescape")), []
    nodes = {node.start_mark.index: node for node in _images(path)}  # An alias names its anchor's node again.
    for _, node in sorted(nodes.items(), reverse=True):
        tag, row = node.value.strip(), node.end_mark.line
        if DIGEST.fullmatch(tag):
            continue
        if (digest := look_up(tag)) is None:
            remedy = f"Build it, or run `docker pull {tag}`, and pin again."
            raise InvalidInputError(f"The engine does not hold the image {tag}.", remedy, file=path, line=row + 1)
        end = node.end_mark.column + (row == 0 and lines[0].startswith("\ufeff"))
        if row >= len(lines) or (at := lines[row].rfind(tag, 0, end)) < 0:
            remedy = f"Write `image: {digest}` yourself."
            raise InvalidInputError("This image cannot be rewritten in place.", remedy, file=path, line=row + 1)
        lines[row] = lines[row][:at] + digest + lines[row][at + len(tag) :]
        pins.append(Pin(row + 1, tag, digest))
    return "".join(lines).encode(encoding, errors="surrogateescape"), pins[::-1]


def _images(path: Path) -> Iterator[yaml.ScalarNode]:
    # Tabs indent JSON well enough, and YAML not at all.
    root = yaml.compose(read_text(path).replace("\t", " "), Loader=yaml.SafeLoader)
    for agents in (value for key, value in _entries(root) if key == "agents"):
        for _, agent in _entries(agents):
            images = (value for key, value in _entries(agent) if key == "image")
            yield from (node for node in images if isinstance(node, yaml.ScalarNode) and not node.tag.endswith("null"))


def _entries(node: yaml.Node | None) -> Iterator[tuple[str, yaml.Node]]:
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value != "<<":
            yield key.value, value
            continue
        for merged in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            yield from _entries(merged)
