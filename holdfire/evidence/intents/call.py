"""One program as a script starts it, and the ways to read its arguments."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from holdfire.evidence.intents.intent import Intent, Write, total, unreadable
from holdfire.evidence.intents.values import ANYTHING, SPLITTING, excerpt, is_known, may_become_an_option, shown, typed
from holdfire.evidence.shell_effects import HARMLESS_FILES, options_of

NOT_FILES = (HARMLESS_FILES - {"-"}) | {"/dev/tty", "/dev/fd/1", "/dev/fd/2", "/proc/self/fd/1", "/proc/self/fd/2"}
PIPE = "/dev/fd/63"
"""What a process substitution expands to."""
_QUITS = re.compile(r"^[ \t]*(\\q|\.quit|\.exit|quit|exit);?[ \t]*\n", re.MULTILINE | re.IGNORECASE)


@dataclass
class Input:
    """A standard input. It stays as it is when read, since the reader may be in a branch that is not taken."""

    text: str = ""
    is_script: bool = False
    """It is the rest of a shell's own script, as when someone types `psql` and then a query."""
    claimed: int = 0

    def lines(self) -> str | None:
        """For a client that reads commands until it is told to quit."""
        end = _QUITS.search(self.text) if self.is_script else None
        self.claimed = end.end() if end else len(self.text)
        return typed(self.text[: end.start()] if end else self.text)

    def spoil(self) -> None:
        """Some of it was taken, and what is left may mean something else."""
        self.text = self.text and ANYTHING


class Options:
    """Options anywhere among the operands, as GNU programs take them. Lists of names are separated by spaces."""

    def __init__(self, arguments: Sequence[str], valued: str = "", long_valued: str = "") -> None:
        end = arguments.index("--") if "--" in arguments else len(arguments)
        self.pairs = options_of(arguments[:end], valued, long_valued.split())
        self.pairs += [("", word) for word in arguments[end + 1 :]]
        self.operands = [value for name, value in self.pairs if not name]
        self._valued = {*valued, *long_valued.split()}

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.pairs if name in wanted]

    def last(self, names: str, default: str = "") -> str:
        return [default, *self.values(names)][-1]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def only(self, letters: str = "", long: str = "") -> bool:
        """Whether there are no options but these and those that take a value."""
        return {name for name, _ in self.pairs} <= {"", *letters, *long.split(), *self._valued}


def leading(arguments: Sequence[str], valued: str = "", long_valued: str = "") -> tuple[Options, list[str]]:
    """The options before the first operand, and all that follows them."""
    count = 0
    while count < len(arguments) and arguments[count].startswith("-") and arguments[count] != "--":
        found = options_of([arguments[count], "\0"], valued, long_valued.split())
        count += 1 if found[-1] == ("", "\0") else 2
    rest = list(arguments[count:])
    return Options(arguments[:count], valued, long_valued), rest[1:] if rest[:1] == ["--"] else rest


def resolve(folder: str, path: str) -> str:
    return posixpath.join(folder, re.sub(r"^(\./+)+(?=.)", "", path)) if folder else path


def writing(text: str, paths: Iterable[str], folder: str, only_creates: bool = False) -> Intent:
    files = [it for path in paths if path and (it := resolve(folder, path)) not in NOT_FILES and it != PIPE]
    known = tuple(shown(path) for path in files if is_known(path))
    return Intent(
        writes=(Write(excerpt(text), known, only_creates),) if known else (),
        unknown=(excerpt(text),) if len(known) < len(files) else (),
    )


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Sequence[str]
    stdin: Input
    variables: Mapping[str, str]
    folder: str
    """Where `cd` has led, or '' for the folder that the command started in."""
    run: Callable[[Sequence[str], Input], object]
    """Starts another program. What that one does is counted without this one's help."""

    @property
    def text(self) -> str:
        return " ".join([self.name, *self.arguments])

    @property
    def may_gain_arguments(self) -> bool:
        return any(map(SPLITTING.search, self.arguments))

    def is_steered(self, options: Options) -> bool:
        """Whether a computed word could be an option. As the value of an option, a quoted one cannot."""
        return self.may_gain_arguments or any(map(may_become_an_option, options.operands))

    def unknown(self) -> Intent:
        return unreadable(self.text)

    def read_if(self, condition: object) -> Intent:
        return Intent() if condition else self.unknown()

    def acts(self) -> Intent:
        """It changes something that is not a file."""
        return Intent(writes=(Write(excerpt(self.text)),))

    def writes(self, paths: Iterable[str], only_creates: bool = False) -> Intent:
        return writing(self.text, paths, self.folder, only_creates)

    def saves(self, paths: Iterable[str]) -> Intent:
        """For options that name an output, where `-` is the standard one."""
        return total(self.writes([path]) for path in paths if path != "-")
