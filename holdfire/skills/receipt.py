"""The receipt in a skills folder: what Holdfire put there, and so what it may remove."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import StringConstraints

from holdfire.core.documents import read_document
from holdfire.core.model import Model
from holdfire.provenance.labels import Sha256
from holdfire.skills.catalogue import PREFIX
from holdfire.skills.places import plain_file

RECEIPT_FILE = ".holdfire-skills.json"

# Names, never paths, so that an edited receipt cannot point at another file.
SkillName = Annotated[str, StringConstraints(pattern=f"^{PREFIX}[a-z0-9-]{{1,50}}$")]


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
