"""What the readers of every format share: limits, and positions in the file."""

from collections.abc import Sequence
from typing import Protocol

MEBIBYTE = 2**20
MAX_BYTES = 128 * MEBIBYTE
MAX_YAML_CHARACTERS = 32 * MEBIBYTE
MAX_DEPTH = 64
MAX_ALIAS_EXPANSION = 1_000_000
"""How many values aliases may add to a file. Long text counts once for every 32 characters."""
MAX_NUMBER_LENGTH = 100

Location = Sequence[str | int]

TOO_DEEP = (f"Values are nested more than {MAX_DEPTH} levels deep.", "Flatten the data.")


def duplicate_key(key: str) -> tuple[str, str]:
    return f"The key {key[:80]!r} appears twice in one mapping.", "Keep one of the two."


def unusable_number(text: str) -> tuple[str, str]:
    return (
        f"{text[:20]} is not a finite number of at most {MAX_NUMBER_LENGTH} digits.",
        "Write null for an unknown number, or put it in quotes if it is text.",
    )


class Positions(Protocol):
    """Leads from a place in parsed data back to the file's text."""

    def line_of(self, location: Location) -> int | None:
        """The line of the deepest part of `location` that exists."""

    def as_typed(self, location: Location) -> str | None:
        """The spelling of an unquoted number or boolean, in formats where text needs no quotes."""
