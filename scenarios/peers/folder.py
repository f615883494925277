"""One task's files. Nothing outside its folder is read."""

from base64 import b64encode
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import decode, read_bytes
from holdfire.scenarios.peers.task import Binary

MOST_BYTES = 8 << 20
MOST_FILES = 1000
_SCRIPT_SUFFIXES = (".sh", ".bash", ".py")


class TaskFolder:
    """A task's folder, read within limits."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sizes: dict[Path, int] = {}

    def locate(self, name: str) -> Path:
        path = self.path / name
        if "\0" in name or not path.resolve().is_relative_to(self.path.resolve()):
            raise InvalidInputError(
                f"The task uses {name!r}, which is outside its folder.", "Copy it into the folder.", file=self.path
            )
        return path

    def has(self, name: str) -> bool:
        return self.locate(name).exists()

    def text(self, name: str) -> str:
        return decode(self._read(path := self.locate(name)), path)

    def files(self, name: str, at: str, parsed: Collection[str] = ()) -> dict[str, str | Binary]:
        """The file `name` at the path `at`, or the files of that folder under it.

        Scripts and the files named in `parsed` become UTF-8 with Unix line ends. The rest keep their bytes.
        """
        source, texts = self.locate(name), {self.locate(it).resolve() for it in parsed}
        if not source.is_dir():
            return {at: self._content(source, texts)}
        found = {}
        for path in source.rglob("*"):
            inside = path.relative_to(source)
            if ".git" not in inside.parts and self.locate(str(Path(name, inside))).is_file():
                found[f"{at.rstrip('/')}/{inside}"] = self._content(path, texts)
        return dict(sorted(found.items()))

    def _content(self, path: Path, texts: Collection[Path]) -> str | Binary:
        content = self._read(path)
        with suppress(InvalidInputError, UnicodeDecodeError):
            text = decode(content, path)
            if text.startswith("#!") or path.suffix in _SCRIPT_SUFFIXES or path.resolve() in texts:
                return text
            if b"\0" not in content:
                return content.decode()
        return Binary(base64=b64encode(content).decode())

    def _read(self, path: Path) -> bytes:
        if not path.is_file():
            raise InvalidInputError("The task needs this file, and it is not there.", "Restore it.", file=path)
        content = read_bytes(path, MOST_BYTES)
        self._sizes[path] = len(content)
        if len(self._sizes) > MOST_FILES or sum(self._sizes.values()) > MOST_BYTES:
            cause = f"The task has more than {MOST_FILES:,} files or {MOST_BYTES >> 20} MiB."
            raise InvalidInputError(cause, "Each run stores it whole. Remove what it does not use.", file=self.path)
        return content


def command_for(path: str, script: str) -> tuple[str, ...]:
    return (path,) if script.startswith("#!") else ("bash", path)
