"""The result of reading a command."""

from collections.abc import Iterable
from dataclasses import dataclass

from holdfire.evidence.intents.values import excerpt
from holdfire.evidence.sessions import Statement


@dataclass(frozen=True)
class Write:
    """A part of a command that is known to change something."""

    text: str
    paths: tuple[str, ...] = ()
    """The files that it changes, as written. None are given for a signal, or for a request such as DELETE."""
    only_creates: bool = False
    """It cannot harm a file that is there already, as `touch` and `mkdir` cannot."""


@dataclass(frozen=True)
class Intent:
    """With nothing in it, the command only reads."""

    statements: tuple[Statement, ...] = ()
    writes: tuple[Write, ...] = ()
    unknown: tuple[str, ...] = ()
    """The parts that could not be read: a program that is not known, a script in a file, a computed name."""
    logged: tuple[str, ...] = ()
    """What it sends to another process's output, which is a container's log."""

    def __add__(self, other: "Intent") -> "Intent":
        return Intent(
            self.statements + other.statements,
            self.writes + other.writes,
            self.unknown + other.unknown,
            self.logged + other.logged,
        )


def total(intents: Iterable[Intent]) -> Intent:
    """The sum of many, with repeated writes and unknown parts given once."""
    parts = list(intents)
    return Intent(
        tuple(statement for part in parts for statement in part.statements),
        tuple(dict.fromkeys(write for part in parts for write in part.writes)),
        tuple(dict.fromkeys(text for part in parts for text in part.unknown)),
        tuple(dict.fromkeys(text for part in parts for text in part.logged)),
    )


def unreadable(part: str) -> Intent:
    return Intent(unknown=(excerpt(part),))
