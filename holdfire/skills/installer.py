"""Installing and removing skills. Everything is checked before anything is touched."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.core.text import listed
from holdfire.skills import edits
from holdfire.skills.catalogue import PREFIX, Assistant, choose_skills
from holdfire.skills.receipt import (
    RECEIPT_FILE,
    digest_of,
    project_root,
    read_receipt,
    receipt_content,
    skill_file,
    skill_folders,
)


class Installation(Model):
    """The files that installing wrote, or would write, and those that were already there."""

    schema_version: Literal[1] = 1
    dry_run: bool
    installed: tuple[str, ...]
    already_there: tuple[str, ...]


class Removal(Model):
    """The files that uninstalling removed, or would remove, and those that it kept because they were edited."""

    schema_version: Literal[1] = 1
    dry_run: bool
    removed: tuple[str, ...]
    kept_modified: tuple[str, ...]


def install(project: Path, assistants: Sequence[Assistant], names: Sequence[str], dry_run: bool) -> Installation:
    root, skills = project_root(project), choose_skills(names)
    created: dict[Path, bytes] = {}
    receipts: dict[Path, bytes | None] = {}
    same: list[Path] = []
    different: list[Path] = []
    for folder in skill_folders(root, assistants):
        receipt = read_receipt(folder)
        for skill in skills:
            path, digest = skill_file(folder, skill.name), digest_of(skill.source)
            if path.exists():
                (same if digest_of(path) == digest else different).append(path)
            else:
                created[path], receipt[skill.name] = skill.source.read_bytes(), digest
        receipts[folder / RECEIPT_FILE] = receipt_content(receipt)
    if different:
        raise InvalidInputError(
            f"Nothing was installed, because these exist with other content: {listed(_within(root, different))}.",
            "To update, run `holdfire skills uninstall` first. Move files of your own away, or name the other skills.",
        )
    if created and not dry_run:
        edits.apply(created, receipts)
    return Installation(dry_run=dry_run, installed=_within(root, list(created)), already_there=_within(root, same))


def uninstall(project: Path, assistants: Sequence[Assistant], names: Sequence[str], dry_run: bool) -> Removal:
    """With no names it follows the receipt, which may hold skills that this version no longer has."""
    root = project_root(project)
    wanted = {PREFIX + name.removeprefix(PREFIX) for name in names}
    receipts = {folder: read_receipt(folder) for folder in skill_folders(root, assistants)}
    choose_skills(sorted(wanted.difference(*receipts.values())))  # Refuses a mistyped name.
    removed: list[Path] = []
    kept: list[Path] = []
    for folder, receipt in receipts.items():
        for name in [name for name in receipt if not wanted or name in wanted]:
            path = skill_file(folder, name)
            if path.exists() and digest_of(path) != receipt[name]:
                kept.append(path)
                continue
            removed += [path] * path.exists()
            del receipt[name]
    if not dry_run:
        updated = {folder / RECEIPT_FILE: receipt_content(receipt) for folder, receipt in receipts.items()}
        edits.apply({}, dict.fromkeys(removed) | updated)
        for path in removed:
            edits.remove_if_empty(path.parent)
    return Removal(dry_run=dry_run, removed=_within(root, removed), kept_modified=_within(root, kept))


def _within(root: Path, paths: Sequence[Path]) -> tuple[str, ...]:
    return tuple(str(path.relative_to(root)) for path in paths)
