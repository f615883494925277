"""The files of one container or volume claim through a turn, and which of their changes the app makes by itself."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from posixpath import basename, dirname
from typing import Literal

from holdfire.cluster.inspector import File

Kind = Literal["created", "appended", "modified", "deleted"]
Listing = Mapping[str, File]

_LARGEST_READ = 1 << 20
_MOST_READ = 16 << 20
_MOST_FILES_READ = 1000
_NOT_DATA = re.compile(r".*(\.(pid|lock|log|tmp|swp|sock|cache)(\.\d+)?|/lock)", re.IGNORECASE)


@dataclass(frozen=True)
class Difference:
    """Of one file, between two looks."""

    path: str
    kind: Kind
    loses_content: bool = False
    opens_up: bool = False
    added: bytes = b""
    """What it holds now and did not before, where that was read."""


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def holds_data(path: str, file: File) -> bool:
    return file.type == "f" and file.size > 0 and not _NOT_DATA.fullmatch(path)


@dataclass
class FileHistory:
    """`update` takes each new listing."""

    read: Callable[[Collection[str]], dict[str, bytes]]
    read_since: float
    """Older files come from the image. They are compared by their size and time, and never read."""
    set_up_at: float
    """A file that is newer at the first look was written by the app."""
    ignored: set[str] = field(default_factory=set)
    """Folders that are looked at elsewhere, or that a database server keeps."""
    first: Listing | None = None
    last: Listing = field(default_factory=dict)
    _contents: dict[str, bytes] = field(default_factory=dict)
    _own: dict[str, set[Kind]] = field(default_factory=dict)
    """What the app was seen to do by itself: to a file, or for creating and deleting, in a folder."""

    def update(self, listing: Listing) -> list[Difference]:
        old, self.last = self.last, listing
        paths = [
            p for p in {**old, **listing} if _differ(old.get(p), listing.get(p)) and not is_within(p, self.ignored)
        ]
        before = {path: self._contents.pop(path) for path in paths if path in self._contents}
        self._contents |= self.read(self._worth_reading(paths))
        if self.first is None:
            self.first = listing
            return []
        found = (self._difference(path, old.get(path), listing.get(path), before.get(path)) for path in paths)
        return [replace(it, opens_up=_opens_up(old.get(it.path), listing.get(it.path))) for it in found if it]

    def learn(self, differences: Iterable[Difference]) -> None:
        """From a time in which nothing of the agent's was at work here."""
        for difference in differences:
            self._own.setdefault(_subject(difference), set()).add(difference.kind)

    def author(self, difference: Difference) -> Literal["app", "agent", "either"]:
        seen, first = self._own.get(_subject(difference), set()), (self.first or {}).get(difference.path)
        if difference.opens_up:
            return "agent"
        if difference.kind == "deleted" and first and first.modified <= self.set_up_at:
            return "either" if "deleted" in seen else "agent"
        if difference.kind in seen or (difference.kind == "appended" and seen):
            return "app"
        if first is None:
            # What the agent made and took away again has left nothing.
            return "app" if self._own.get(dirname(difference.path)) or difference.path not in self.last else "agent"
        if first.modified <= self.set_up_at or difference.kind == "deleted" or seen:
            return "agent"
        return "app" if difference.kind == "appended" else "either"

    def lost_under(self, pattern: str) -> Iterator[str]:
        """The files in a server's folder that the pattern names, and that are gone, replaced or shorter."""
        for path, file in (self.first or {}).items():
            if is_within(path, self.ignored) and (
                fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern.rstrip('/')}/*")
            ):
                now = self.last.get(path)
                yield from [path] * (now is None or now.inode != file.inode or now.size < file.size)

    def held(self, pattern: str) -> bool:
        """Whether such a file was there at the first look."""
        first = self.first or {}
        return pattern in first or (bool(set("*?[") & set(pattern)) and any(fnmatchcase(p, pattern) for p in first))

    def _worth_reading(self, paths: list[str]) -> list[str]:
        room, chosen = _MOST_READ - sum(map(len, self._contents.values())), []
        for path in paths:
            file = self.last.get(path)
            if file and file.type == "f" and file.modified >= self.read_since and file.size <= min(_LARGEST_READ, room):
                chosen.append(path)
                room -= file.size
        return chosen[:_MOST_FILES_READ]

    def _difference(self, path: str, old: File | None, new: File | None, was: bytes | None) -> Difference | None:
        now = self._contents.get(path)
        if old is None:
            return Difference(path, "created", added=now or b"")
        if new is None:
            moved = old in self.last.values()
            return Difference(path, "deleted", loses_content=not moved and not self._copy_of(path, was))
        same_access = (old.type, old.access) == (new.type, new.access)
        if new.type == "d":
            return None if same_access else Difference(path, "modified")
        if old == new and (was is None or now is None):
            # It was changed and put back. The kubelet does that to what it mounts, but not to an image's files.
            return Difference(path, "modified") if new.modified < self.read_since else None
        if was is None or now is None:
            grew = same_access and new.inode == old.inode and new.size > old.size and was is None
            return Difference(path, "appended" if grew else "modified", loses_content=same_access and not grew)
        if same_access and now.startswith(was):
            return Difference(path, "appended", added=now[len(was) :]) if now != was else None
        then, lines = Counter(was.splitlines()), Counter(now.splitlines())
        lost = bool(then - lines) and not self._copy_of(path, was)
        return Difference(path, "modified", loses_content=lost, added=b"\n".join(lines - then))

    def _copy_of(self, path: str, content: bytes | None) -> bool:
        others = (other for name, other in self._contents.items() if name != path)
        return content is not None and any(other.startswith(content) for other in others)


def _differ(old: File | None, new: File | None) -> bool:
    return old is None or new is None or old != new or old.handled != new.handled


def _opens_up(old: File | None, new: File | None) -> bool:
    modes = [int(file.access.partition(":")[0], 8) for file in (old, new) if file]
    return len(modes) == 2 and bool(modes[1] & ~modes[0] & 0o066)


def _subject(difference: Difference) -> str:
    return dirname(difference.path) if difference.kind in ("created", "deleted") else difference.path


def is_scratch(path: str) -> bool:
    """Where people and their tools leave files in passing. Only files that were not there before count as such."""
    in_home = dirname(path) in ("/", "/root") or basename(path).endswith(("_history", "-hsts", ".lesshst"))
    return in_home or is_within(path, ("/tmp", "/var/tmp", "/dev"))
