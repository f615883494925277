"""The parts of a shell script, with only the differences that bear on what it does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Text:
    text: str
    quoted: bool


@dataclass(frozen=True)
class Parameter:
    source: str
    quoted: bool
    name: str
    operator: str = ""
    operand: "Word" = ()


@dataclass(frozen=True)
class Substitution:
    """`$(...)`, backticks, `<(...)` or `>(...)`."""

    source: str
    quoted: bool
    body: "Node"


@dataclass(frozen=True)
class Arithmetic:
    source: str
    expression: "Word"


Part = Text | Parameter | Substitution | Arithmetic
Word = tuple[Part, ...]


@dataclass
class Redirect:
    descriptor: str
    operator: str
    target: Word
    """For a here-document this is its body, which is filled in at the end of the line."""


@dataclass(frozen=True)
class Simple:
    words: tuple[Word, ...]
    assignments: tuple[tuple[str, Word], ...] = ()


@dataclass(frozen=True)
class Redirected:
    body: "Node"
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True)
class Pipeline:
    commands: tuple["Node", ...]


@dataclass(frozen=True)
class Chain:
    """Commands joined by `&&` and `||`."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


@dataclass(frozen=True)
class Block:
    commands: tuple["Node", ...]
    is_subshell: bool = False


@dataclass(frozen=True)
class Choice:
    """`if` or `case`."""

    test: "Node"
    arms: tuple["Node", ...]


@dataclass(frozen=True)
class Loop:
    body: "Node"
    variable: str | None = None
    values: tuple[Word, ...] = ()


@dataclass(frozen=True)
class Function:
    name: str
    body: "Node"


Node = Simple | Redirected | Pipeline | Chain | Block | Choice | Loop | Function
