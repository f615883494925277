"""The paths that the installer may touch. A project may be a stranger's checkout, so its links are not trusted."""

import os
from collections.abc import Iterable
from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.skills.catalogue import SKILL_FILE, Assistant

_NOTHING_CHANGED = "Nothing was changed."


def project_root(project: Path) -> Path:
    if not project.is_dir():
        raise InvalidInputError("There is no such folder.", "Give --project a folder that exists.", file=project)
    return project.resolve()


def skill_folders(root: Path, assistants: Iterable[Assistant]) -> list[Path]:
    """Real paths. Assistants that share one folder through a link inside the project get it once."""
    return list(dict.fromkeys(_confined(root, assistant.folder) for assistant in assistants))


def skill_file(folder: Path, name: str) -> Path:
    _refuse_link(folder / name)
    _require_folder(folder / name)
    return plain_file(folder / name / SKILL_FILE)


def plain_file(path: Path) -> Path:
    """`path`, if it is an ordinary file or absent."""
    _refuse_link(path)
    if path.exists() and not path.is_file():
        raise InvalidInputError("This is not an ordinary file.", f"Move it away. {_NOTHING_CHANGED}", file=path)
    return path


def _confined(root: Path, relative: Path) -> Path:
    place = root
    for part in relative.parts:
        place /= part
        if place.is_symlink():
            target = Path(os.path.realpath(place))
            if not (place.exists() and target.is_relative_to(root)):
                where = "outside the project" if place.exists() else "nowhere"
                remedy = f"Replace it with a folder. {_NOTHING_CHANGED}"
                raise InvalidInputError(f"This link leads {where}.", remedy, file=place)
            place = target
        _require_folder(place)
    return place


def _refuse_link(path: Path) -> None:
    if path.is_symlink():
        raise InvalidInputError("This is a link, which is not followed.", f"Remove it. {_NOTHING_CHANGED}", file=path)


def _require_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InvalidInputError("This is not a folder.", f"Move it away. {_NOTHING_CHANGED}", file=path)
