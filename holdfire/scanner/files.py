"""Finding and reading a plugin's files, within limits and without leaving its folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import MEBIBYTE, decode, read_bytes
from holdfire.scanner.rules import Hit

MOST_FILES = 5000
MOST_BYTES = 64 * MEBIBYTE
LARGEST_FILE = 2 * MEBIBYTE

_DEPENDENCIES = ("node_modules", ".venv", "venv")
_MEDIA_NAME = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|ico|[ot]tf|woff2?)")
_MEDIA_START = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"\0\0\1\0", b"\0\1\0\0", b"OTTO", b"wOF")


@dataclass(frozen=True)
class PluginFile:
    """One file of a plugin, with its text or the reason why it could not be read."""

    path: Path
    text: str | None = None
    problem: Hit | None = None
    """With neither text nor a problem, it is an image or a font."""


def plugin_files(root: Path) -> Iterator[PluginFile]:
    if not root.is_dir() and not root.is_file():
        raise InvalidInputError("There is no such file or folder.", "Give a skill or an MCP configuration.", file=root)
    paths = list(islice(_entries(root), MOST_FILES + 1)) if root.is_dir() else [root]
    if len(paths) > MOST_FILES or sum(min(_size(path), LARGEST_FILE) for path in paths) > MOST_BYTES:
        cause = f"The folder holds more than {MOST_FILES:,} files or {MOST_BYTES // MEBIBYTE} MiB."
        raise InvalidInputError(cause, "Review one plugin at a time.", file=root)
    for path in sorted(paths):
        if path == root or not path.is_symlink():
            yield _read(path)
        elif not _is_reviewed_anyway(path, root):
            yield PluginFile(path, problem=Hit("link-outside", "error", str(path.readlink())))


def _entries(root: Path) -> Iterator[Path]:
    """Files, links, and the folders that are not entered."""
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            yield folder
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False) or entry.name in _DEPENDENCIES:
                yield Path(entry)
            elif not (entry.name == ".git" and Path(entry, "HEAD").is_file() and folder == root):
                folders.append(Path(entry))


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except OSError:
        return 0


def _is_reviewed_anyway(link: Path, root: Path) -> bool:
    target, inside = Path(os.path.realpath(link)), root.resolve()
    return target.is_relative_to(inside) and not target.is_relative_to(inside / ".git")


def _read(path: Path) -> PluginFile:
    def unreviewed(why: str, text: str | None = None) -> PluginFile:
        return PluginFile(path, text, Hit("unreviewed", "warning", why))

    if not os.path.isfile(path):  # noqa: PTH113  # Path raises where a folder may not be searched.
        return unreviewed("a folder of dependencies" if path.name in _DEPENDENCIES else "it is not a readable file")
    try:
        with path.open("rb") as file:
            if _MEDIA_NAME.fullmatch(path.suffix) and file.read(4).startswith(_MEDIA_START):
                return PluginFile(path)
        content = read_bytes(path, LARGEST_FILE)
    except (OSError, InvalidInputError) as error:
        return unreviewed(error.cause if isinstance(error, InvalidInputError) else str(error.strerror))
    try:
        return PluginFile(path, decode(content, path))
    except InvalidInputError:
        # One stray byte must not hide the rest of a file.
        return unreviewed("it is binary, or not Unicode", content.decode(errors="replace").replace("\0", ""))
