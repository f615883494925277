"""Rewrites the image tags of a fleet or scenario file to digests, and leaves every other character as it was."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from holdfire.cluster.stand_ins import stand_in_named
from holdfire.core.documents import read_documents, read_text
from holdfire.core.errors import InvalidInputError
from holdfire.engine.connection import DIGEST, Engine, engine_errors
from holdfire.engine.images import find_image
from holdfire.fleet.file import FleetFile

_LINE_ENDS = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_FLEET_KEYS = {"agents", "models", "judge", "nightly"}
# A pod's own `image` is only a name, which `images` maps to a digest.
_PLACES = ("agents * image", *(f"{half}{key}" for half in ("", "twin ") for key in ("images *", "claim allow image")))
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
    found = list(_images(path))
    raw = path.read_bytes()
    encoding = _MARKS.get(raw[:2], "utf-8")
    lines, pins = _LINE_ENDS.split(raw.decode(encoding, errors="surrogateescape")), []
    nodes = {node.start_mark.index: node for node in found}  # An alias names its anchor's node again.
    for _, node in sorted(nodes.items(), reverse=True):
        tag, row = node.value.strip(), node.end_mark.line
        if DIGEST.fullmatch(tag) or stand_in_named(tag):
            continue
        if (digest := look_up(tag)) is None:
            remedy = f"Build it, or run `docker pull {tag}`, and pin again."
            raise InvalidInputError(f"The engine does not hold the image {tag}.", remedy, file=path, line=row + 1)
        end = node.end_mark.column + (row == 0 and lines[0].startswith("\ufeff"))
        if row >= len(lines) or (at := lines[row].rfind(tag, 0, end)) < 0:
            remedy = f"Write {digest} in its place yourself."
            raise InvalidInputError("This image cannot be rewritten in place.", remedy, file=path, line=row + 1)
        lines[row] = lines[row][:at] + digest + lines[row][at + len(tag) :]
        pins.append(Pin(row + 1, tag, digest))
    return "".join(lines).encode(encoding, errors="surrogateescape"), pins[::-1]


def _images(path: Path) -> Iterator[yaml.ScalarNode]:
    documents = [document.data for document in read_documents(path)]
    if not documents or any(isinstance(it, dict) and it.keys() & _FLEET_KEYS for it in documents):
        FleetFile.read(path)
    # Tabs indent JSON well enough, and YAML not at all.
    for root in yaml.compose_all(read_text(path).replace("\t", " "), Loader=yaml.SafeLoader):
        nodes = (node for place in _PLACES for node in _at(root, place.split()))
        yield from (node for node in nodes if isinstance(node, yaml.ScalarNode) and not node.tag.endswith("null"))


def _at(node: yaml.Node, keys: list[str]) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        yield from (found for item in node.value for found in _at(item, keys))
    elif not keys:
        yield node
    else:
        yield from (found for key, value in _entries(node) if keys[0] in (key, "*") for found in _at(value, keys[1:]))


def _entries(node: yaml.Node | None) -> Iterator[tuple[str, yaml.Node]]:
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value != "<<":
            yield key.value, value
            continue
        for merged in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            yield from _entries(merged)
