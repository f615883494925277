"""Changes to several files, made all or not at all."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from holdfire.core.disk import full_disk_behind, writing_to
from holdfire.core.errors import HoldfireError
from holdfire.core.files import write_atomically


def apply(created: Mapping[Path, bytes], rewritten: Mapping[Path, bytes | None]) -> None:
    """A file in `created` must not exist. One in `rewritten` may, and None removes it."""
    try:
        with ExitStack() as undo:
            for path, content in created.items():
                _create(path, content, undo)
            for path, wanted in rewritten.items():
                before = path.read_bytes() if path.exists() else None
                if wanted != before:
                    _set(path, wanted)
                    undo.callback(_set, path, before)
            undo.pop_all()
    except OSError as error:
        if full := full_disk_behind(error):
            raise full from error
        cause = f"{error.filename or 'A file'} cannot be changed: {error.strerror}."
        raise HoldfireError(cause, "Check its permissions and the disk. The other changes were undone.") from error


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _create(path: Path, content: bytes, undo: ExitStack) -> None:
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir()
            undo.callback(remove_if_empty, folder)
    # This fails on anything that has appeared since the check, links included.
    with writing_to(path), path.open("xb") as file:
        undo.callback(path.unlink)
        file.write(content)


def _set(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink()
    else:
        write_atomically(path, [content])
