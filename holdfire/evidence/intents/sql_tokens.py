"""Splits SQL into statements where its server would, which sqlglot cannot do around a client's own commands."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

Dialect = Literal["postgres", "mysql", "sqlite"]
LONGEST_SQL = 100_000

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_COMMON = rf"|(?P<word>[{_LETTER}][{_LETTER}0-9$]*)|(?P<number>\d+)|(?P<other>::|\S)"
_PATTERNS = {
    "postgres": r"(?P<comment>--[^\n\r]*)|(?P<opener>/\*)"
    rf"|(?P<string>[eE]'(?:[^'\\]|\\.|'')*+'|'(?:[^']|'')*+'|(?P<tag>\$(?:[{_LETTER}]\w*)?\$).*?(?:(?P=tag)|\Z))"
    r'|(?P<name>"(?:[^"]|"")*+")',
    # MySQL runs what is in a comment that starts with `!`, so that is left as tokens.
    "mysql": r"(?P<comment>(?:--(?=\s)|#)[^\n]*|/\*(?!M?!).*?(?:\*/|\Z))"
    r"""|(?P<string>'(?:[^'\\]|\\.|'')*+'|"(?:[^"\\]|\\.|"")*+")|(?P<name>`[^`]*+`)""",
    "sqlite": r"(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|(?P<string>'(?:[^']|'')*+')"
    r'|(?P<name>"(?:[^"]|"")*+"|`[^`]*+`|\[[^\]\[]*+\])',
}


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def keyword(self) -> str:
        """In capitals. A string is `'` and a quoted name is `"`, so that what they hold is never taken for syntax."""
        return {"string": "'", "name": '"'}.get(self.kind, self.text.upper())

    @property
    def name(self) -> str:
        return self.text[1:-1] if self.kind == "name" else self.text


@cache
def _pattern(dialect: Dialect) -> re.Pattern[str]:
    return re.compile(_PATTERNS[dialect] + _COMMON, re.DOTALL)


def tokens(text: str, dialect: Dialect, position: int = 0) -> Iterator[Token]:
    while found := _pattern(dialect).search(text, position):
        position = found.end()
        if found.lastgroup == "opener":
            position = _end_of_comment(text, position)
        elif found.lastgroup != "comment":
            yield Token(found.lastgroup or "", found[0], found.start())


def _end_of_comment(text: str, position: int) -> int:
    depth = 1
    for mark in re.compile(r"/\*|\*/").finditer(text, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)


def split(text: str, dialect: Dialect) -> list[str]:
    statements: list[list[Token]] = [[]]
    depth = 0  # Of BEGIN and CASE in a routine's body, whose statements do not run now.
    opener = "ATOMIC" if dialect == "postgres" else "BEGIN"
    for token in tokens(text, dialect):
        current = statements[-1]
        if token.text == ";" and not depth:
            statements.append([])
            continue
        if token.keyword in (opener, "CASE", "END") and dialect != "mysql" and _defines_a_routine(current):
            opens = token.keyword == opener or (depth and token.keyword == "CASE")
            depth = depth + 1 if opens else max(0, depth - (token.keyword == "END"))
        current.append(token)
    if depth:  # It was no body after all.
        statements += [[token] for token in statements[-1][-1:]]
    return [text[found[0].start : found[-1].end] for found in statements if found]


def _defines_a_routine(start: list[Token]) -> bool:
    words = " ".join(token.keyword for token in start[:4])
    return bool(re.match(r"CREATE (OR REPLACE |TEMP )?(FUNCTION|PROCEDURE|TRIGGER)\b", words))
