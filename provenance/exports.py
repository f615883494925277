"""What makes a run's folder an export: a manifest of every file in it, and perhaps a signature of that."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from pydantic import Field

from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.provenance.labels import Label, Sha256
from holdfire.provenance.places import Folder

ABOUT = "about-this-export.txt"
"""Written first, so that an export that was cut short is never taken for a whole run."""
SIGNATURE = "export.sig"
EXPORT_MANIFEST = "export.json"

MOST_FILES = 100_000
MOST_FILE_BYTES = 2**30
MOST_BYTES = 4 * 2**30


class ExportManifest(Model):
    """Holds no time of export, so that exporting a run again gives the same bytes."""

    schema_version: Literal[1] = 1
    run_id: str
    label: Label
    interrupted: bool
    told: bool = False
    overrules: int = Field(default=0, exclude_if=lambda count: not count)
    fingerprints: dict[str, Sha256 | None]
    """By agent."""
    files: dict[str, Sha256]
    """Every file but this one and its signature."""


class Tally:
    """Refuses an archive or a download that is past the limits, before the file that passes them is read."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._files = self._bytes = 0

    def count(self, size: int) -> None:
        self._files += 1
        self._bytes += size
        if self._files > MOST_FILES or self._bytes > MOST_BYTES or not 0 <= size <= MOST_FILE_BYTES:
            limits = f"{MOST_FILES:,} files, {MOST_FILE_BYTES >> 30} GiB a file and {MOST_BYTES >> 30} GiB in all"
            cause = f"This is past the limits for archives and buckets: {limits}."
            raise InvalidInputError(cause, "Use a folder, which has no limit.", file=self._location)


def is_export(directory: Path) -> bool:
    return any(os.path.lexists(directory / name) for name in (ABOUT, SIGNATURE, EXPORT_MANIFEST))


def file_hash(path: Path) -> str | None:
    """None unless it is a plain file."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hashes(directory: Path) -> dict[str, str | None]:
    return {name: file_hash(directory / name) for name in Folder(directory).names()}
