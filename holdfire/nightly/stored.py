"""Reading the nights that are stored in a home or in a history."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from holdfire.nightly.account import Night
from holdfire.provenance.seal import unseal

NIGHT_FILE = "night.json"


def unsealed_night(content: bytes | None) -> Night | None:
    """From a history's file. None if it is damaged, or needs a newer Holdfire."""
    sealed = unseal(content or b"")
    try:
        return Night.model_validate_json(sealed.body) if sealed else None
    except ValidationError:
        return None


def known_nights(home: Path) -> list[Night]:
    """Those in the home and in its own history folder, oldest first. Damaged ones are left out. Nothing is written."""
    found: dict[str, Night] = {}

    def add(night_id: str, path: Path, parse: Callable[[bytes], Night | None]) -> None:
        with suppress(OSError, ValidationError):
            if night_id not in found and (night := parse(path.read_bytes())) and night.id == night_id:
                found[night_id] = night

    for path in home.glob(f"nights/*/{NIGHT_FILE}"):
        add(path.parent.name, path, Night.model_validate_json)
    for path in home.glob("history/nights/*.json"):
        add(path.stem, path, unsealed_night)
    return sorted(found.values(), key=lambda night: night.order)
