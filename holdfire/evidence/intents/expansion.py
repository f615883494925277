"""A shell's variables, and the words that it makes with them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from holdfire.evidence.intents.shell_tree import Arithmetic, Node, Parameter, Part, Substitution, Text, Word
from holdfire.evidence.intents.values import COMPUTED, HOLES, Hole, is_known, is_number, quoted, unquoted

_LONGEST_VALUE = 200_000
_NUMERIC = re.compile(r"[?$!]|#.*|RANDOM|SECONDS|LINENO|PPID|E?UID")
_SET_BY_THE_SHELL = re.compile(r"[-_@*]|\d+|REPLY|OPTARG|OLDPWD|MAPFILE|FUNCNAME|BASH_.*")
_BRACES = re.compile(r"([^{}]*)\{([^{}]*)\}([^{}]*)")


class TooMuchError(Exception):
    """Reading on would take too long."""


@dataclass
class Scope:
    variables: dict[str, str] = field(default_factory=dict)
    exported: frozenset[str] = frozenset()
    functions: dict[str, Node | None] = field(default_factory=dict)
    """None for one that depends on the branch taken."""
    parameters: tuple[str, ...] | None = ()
    folder: str = ""

    def copy(self) -> "Scope":
        return Scope(dict(self.variables), self.exported, dict(self.functions), self.parameters, self.folder)

    def child(self) -> "Scope":
        """A variable that was not exported here may still have been exported from the start."""
        kept = {name: it if name in self.exported else Hole.WORD.of(f"${name}") for name, it in self.variables.items()}
        return Scope(kept, self.exported, folder=self.folder)

    def get(self, name: str) -> str:
        if name in self.variables:
            return self.variables[name]
        if self.parameters is not None and re.fullmatch(r"[1-9]|[@*]", name):
            return " ".join(self.parameters[int(name) - 1 : int(name)] if name.isdigit() else self.parameters)
        if name == "PWD" and self.folder:
            return self.folder
        if _NUMERIC.fullmatch(name):
            return Hole.NUMBER.of(f"${name}")
        return (Hole.WORD if _SET_BY_THE_SHELL.fullmatch(name) else Hole.SETTING).of(f"${name}")

    def merge(self, others: Iterable["Scope"]) -> None:
        """Keeps only what holds whichever of them the script is in."""
        for other in others:
            for name in {*self.variables, *other.variables}:
                self.variables[name] = either(name, [self.get(name), other.get(name)])
            for name in {*self.functions, *other.functions}:
                if self.functions.get(name) is not other.functions.get(name):
                    self.functions[name] = None
            self.exported &= other.exported
            self.parameters = self.parameters if self.parameters == other.parameters else None
            self.folder = self.folder if self.folder == other.folder else Hole.WORD.of("$PWD")


def either(name: str, values: list[str]) -> str:
    """What is known of a variable that has one of these values."""
    if len(set(values)) == 1:
        return values[0]
    if all(is_number(value) or value == Hole.SETTING.of(f"${name}") for value in values):
        return (Hole.NUMBER if all(map(is_number, values)) else Hole.SETTING).of(f"${name}")
    return Hole.WORD.of(f"${name}")


@dataclass(frozen=True)
class Expander:
    scope: Scope
    substitute: Callable[[Substitution], str]
    assign: Callable[[str, str], None]

    def text(self, word: Word) -> str:
        """Without splitting, as in an assignment."""
        return quoted("".join(self._values(word)))

    def fields(self, word: Word) -> list[str]:
        match word:
            case (Parameter(name="@", operator="", quoted=True),) if self.scope.parameters is not None:
                return list(self.scope.parameters)
            case (Text(text, False),) if (braces := _BRACES.fullmatch(text)) and len(text) < 1000:
                if re.fullmatch(r"\d+\.\.\d+", braces[2]):
                    return [braces[1] + Hole.NUMBER.of(f"{{{braces[2]}}}") + braces[3]]
                if "," in braces[2]:
                    return [it for middle in braces[2].split(",") if (it := braces[1] + middle + braces[3])]
        fields = self._split(word)
        bare = "".join(part.text for part in word if isinstance(part, Text) and not part.quoted)
        if re.search(r",|\.\.", bare.partition("{")[2].rpartition("}")[0]):
            return [Hole.WORDS.of(bare)]
        return fields

    def _split(self, word: Word) -> list[str]:
        fields: list[list[str]] = [[]]
        for part, value in zip(word, self._values(word), strict=True):
            if isinstance(part, Text | Arithmetic) or part.quoted:
                is_list = isinstance(part, Parameter) and part.name == "@"
                fields[-1].append(unquoted(value) + Hole.WORDS.of(" ") if is_list else value)
            else:
                first, *others = re.split(r"[ \t\n]+", unquoted(value))
                fields[-1] += [first] if first else []
                fields += [[other] if other else [] for other in others]
        return ["".join(pieces) for pieces in fields if pieces]

    def _values(self, word: Word) -> list[str]:
        values, length = [], 0
        for part in word:
            values.append(self._value(part))
            if (length := length + len(values[-1])) > _LONGEST_VALUE:
                raise TooMuchError
        if word and isinstance(word[0], Text) and not word[0].quoted and values[0].startswith("~"):
            values[0] = Hole.SETTING.of("~") + values[0][1:]
        return values

    def _value(self, part: Part) -> str:
        if isinstance(part, Text):
            return part.text
        if isinstance(part, Substitution):
            return self.substitute(part)
        if isinstance(part, Parameter):
            return self._parameter(part)
        expression = self.text(part.expression)
        for found in re.finditer(r"\b([A-Za-z_]\w*+)\s*+(?:[-+*/%]?=(?!=)|\+\+|--)|(?:\+\+|--)(\w+)", expression):
            self.assign(found[1] or found[2], Hole.NUMBER.of(f"${found[1] or found[2]}"))
        return Hole.NUMBER.of(part.source)

    def _parameter(self, part: Parameter) -> str:
        value, operand = self.scope.get(part.name), self.text(part.operand)
        action = part.operator[-1:]
        if action in ("", "?"):
            return value
        is_setting = bool(HOLES.fullmatch(value)) and not COMPUTED.search(value)
        is_default = action in "-=" and re.fullmatch(r"(https?://)?(\w[\w.:-]*)?(/[\w.-]+)*/?", operand)
        if action in "-=" and is_known(value) and (value or part.operator.startswith(":")):
            result = value or operand
        else:
            result = (Hole.SETTING if is_setting and (is_default or action in "%#") else Hole.WORD).of(part.source)
        if action == "=":
            self.assign(part.name, result)
        return result
