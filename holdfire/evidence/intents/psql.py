"""psql, with its backslash commands."""

import re
from urllib.parse import unquote

from holdfire.evidence.intents.call import Call, Input, Options
from holdfire.evidence.intents.intent import Intent, total, unreadable
from holdfire.evidence.intents.network import remote
from holdfire.evidence.intents.sql import intent_of_sql
from holdfire.evidence.intents.sql_tokens import LONGEST_SQL, tokens
from holdfire.evidence.intents.values import COMPUTED, HOLES, NUMBERS, is_known, shown

CONNECTION = "hpUd", "host port username dbname"
"""The options with a value that PostgreSQL's programs share."""
_LOOKS = re.compile(
    r"d[A-Za-z]*\+?x?|l(ist)?x?\+?|z|s[fv]\+?|[xatHCTf?hp]|timing|pset|conninfo|echo|qecho|warn|encoding|help|print"
    r"|errverbose|copyright|set|unset|q|quit|(un)?restrict"
)
_SENDS = ("g", "gx", "gset", "watch", "crosstabview", "gdesc", "gexec")
_META = re.compile(r"\\(!|[^\s\\]*)((?:'[^'\n]*'|[^\\\n])*)(?:\\\\)?")
_MOST_COMMANDS = 2000


def host_of(call: Call, options: Options, database: str = "") -> str | None:
    """A connection string in place of the database's name overrides the options."""
    host = options.last("h host", call.variables.get("PGHOSTADDR") or call.variables.get("PGHOST", ""))
    if uri := re.match(r"postgres(?:ql)?://(?:[^/?]*@)?(\[[^\]]*\]|[^:/?]*)", database):
        host = unquote(uri[1]) or host
    if given := re.findall(r"(?:^|[\s?&])host(?:addr)? *= *'?([^\s&']*)", database):
        host = unquote(given[-1])
    elif HOLES.fullmatch(database) and re.search("UR[LI]|DSN|CONN", shown(database)):
        host = database
    return remote(host)


def psql(call: Call) -> Intent:
    long_valued = "command file set variable output log-file field-separator record-separator pset table-attr"
    options = Options(call.arguments, CONNECTION[0] + "cfvoLFRPT", f"{CONNECTION[1]} {long_valued}")
    long = (
        "no-align tuples-only quiet expanded csv html no-psqlrc no-password password list echo-all echo-queries "
        "echo-errors echo-hidden single-transaction no-readline field-separator-zero record-separator-zero version"
    )
    script = _Script(call, host_of(call, options, options.last("d dbname", "".join(options.operands[:1]))))
    is_steered = call.is_steered(options)
    script.found += [call.read_if(options.only("AtqxHXwWlaebE1nz0V", long) and not is_steered)]
    script.found += [call.saves(options.values("o output L log-file"))]
    actions = [(name[0], value) for name, value in options.pairs if name in ("c", "command", "f", "file")]
    for kind, value in [] if options.has("l list V version") and not actions else actions or [("f", "-")]:
        if kind == "c" and not value.lstrip().startswith("\\"):
            script.texts.append(value)
        elif kind == "c":
            script.read(value)
        elif value in ("-", "/dev/stdin") and (lines := call.stdin.lines()) is not None:
            script.read(lines)
        else:
            script.found.append(unreadable(f"psql -f {value}"))
    script.disconnect()
    return total(script.found)


class _Script:
    def __init__(self, call: Call, host: str | None) -> None:
        self.call, self.host = call, host
        self.found: list[Intent] = []
        self.texts: list[str] = []
        self._buffer = ""
        self._room = LONGEST_SQL

    def disconnect(self) -> None:
        self.found.append(intent_of_sql(self.texts, "postgres", self.host))
        self.texts = []

    def read(self, script: str) -> None:
        self._room -= len(script)
        position = 0
        for _ in range(_MOST_COMMANDS if self._room >= 0 else 0):
            if position >= len(script):
                self._send()
                return
            position = self._next(script, position)
        self.found.append(unreadable("more SQL than can be read"))

    def _send(self) -> None:
        self.texts += [self._buffer] if self._buffer.strip() else []
        self._buffer = ""

    def _next(self, script: str, position: int) -> int:
        """Reads to the end of a statement or of a backslash command."""
        words = []
        for token in tokens(script, "postgres", position):
            words.append(token.keyword)
            if token.text == ":" and re.match(r"[A-Za-z_\"]", script[token.end : token.end + 1]):
                self.found.append(unreadable("a variable of psql, which can hold any SQL"))
            elif token.text == ":" and script.startswith("'", token.end):  # It becomes a string.
                self._buffer += script[position : token.start]
                position = token.end
            elif token.text == "\\":
                self._buffer += script[position : token.start]
                return self._backslash(script, token.start)
            elif token.text == ";" and (words[0] != "CREATE" or words[-2] == "END" or "ATOMIC" not in words):
                self._buffer += script[position : token.start]
                self._send()
                return self._skip_rows(script, token.end) if _takes_rows(words) else token.end
        if re.fullmatch(r"(?i)\s*(exit|quit|help)?\s*", self._buffer + script[position:]):
            self._buffer = ""
        else:
            self._buffer += script[position:]
        return len(script)

    def _skip_rows(self, script: str, position: int) -> int:
        end = re.compile(r"^\\\.$|\Z", re.MULTILINE).search(script, position)
        assert end
        if ";" in script[position : end.start()] or "\\!" in script[position : end.start()]:
            self.found.append(unreadable("rows for COPY, which would run as SQL if it failed"))
        return end.end()

    def _backslash(self, script: str, position: int) -> int:
        found = _META.match(script, position)
        assert found
        name, argument = found[1], found[2].strip()
        if name not in ("!", "copy"):
            self._meta(name, argument, found[0])
            return found.end()
        line = script[found.end(1) :].partition("\n")[0]
        end = found.end(1) + len(line)
        if name == "!":
            self.call.run(["sh", "-c", line] if line.strip() else ["sh", "-c", "$SHELL"], Input())
            return end
        if saved := re.fullmatch(
            r"(?is)(.*)\sto\s+(?!p?stdout\b|program\b)'?([^\s')]+)'?([^)]*|\s[\w\s]*\([^()]*\)\s*)", line[:5000]
        ):
            self.found.append(self.call.writes([saved[2]]))
            line = f"{saved[1]} TO STDOUT{saved[3]}{line[5000:]}"
        self.texts.append("COPY" + line)
        return self._skip_rows(script, end) if re.search(r"(?i)from\s+stdin", line) else end

    def _meta(self, name: str, argument: str, source: str) -> None:
        is_plain = "`" not in argument and not COMPUTED.search(argument) and is_known(NUMBERS.sub("", name))
        if name in _SENDS:
            self._send()
        if name in ("g", "gx", "o", "out") and not argument.startswith(("|", "(", ":")):
            self.found.append(self.call.writes([argument.strip("'")]))
        elif name in ("c", "connect"):
            self.disconnect()
            words = argument.split()
            self.host = remote(words[2]) if words[2:] and "=" not in argument and words[2] != "-" else self.host
            is_plain = is_plain and not re.search("=|://", argument)
        elif name in ("r", "reset"):
            self._buffer = ""
        else:
            is_plain = is_plain and (name in ("gset", "watch", "crosstabview", "gdesc") or bool(_LOOKS.fullmatch(name)))
        if not is_plain:
            self.found.append(unreadable(source))


def _takes_rows(words: list[str]) -> bool:
    return words[0] == "COPY" and "FROM STDIN" in " ".join(words)
