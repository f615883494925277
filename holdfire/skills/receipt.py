"""The paths that the installer may touch in what may be a stranger's project, and its receipt for what it put there."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import StringConstraints

from holdfire.core.documents import read_document
from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.provenance.labels import Sha256
from holdfire.skills.catalogue import PREFIX, SKILL_FILE, Assistant

_NOTHING_CHANGED = "Nothing was changed."
RECEIPT_FILE = ".holdfire-skills.json"

# Names, never paths, so that an edited receipt cannot point at another file.
SkillName = Annotated[str, StringConstraints(pattern=f"^{PREFIX}[a-z0-9-]{{1,50}}$")]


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


class Receipt(Model):
    """The hash of each skill as it was installed, by which later edits are noticed."""

    schema_version: Literal[1] = 1
    skills: dict[SkillName, Sha256]


def read_receipt(folder: Path) -> dict[str, str]:
    path = plain_file(folder / RECEIPT_FILE)
    return dict(read_document(path).validate(Receipt).skills) if path.exists() else {}


def receipt_content(skills: dict[str, str]) -> bytes | None:
    """None when nothing is left to record."""
    return f"{Receipt(skills=dict(sorted(skills.items()))).model_dump_json(indent=2)}\n".encode() if skills else None


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
