"""What a Redis command does, by the flags that Redis gives it. scripts/redis_commands.py makes the table."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from holdfire.evidence.intents.intent import Intent, unreadable
from holdfire.evidence.intents.sql_effects import ORDER
from holdfire.evidence.intents.values import SPLITTING, is_known, shown
from holdfire.evidence.sessions import Statement, StatementEffect

_MOST_COMMANDS = 5000
_LONGEST_LINE = 20_000
_DESTROYS = frozenset({"FLUSHALL", "FLUSHDB", "SWAPDB", "TRIMSLOTS", "VREM"})
_LOOKS = re.compile(
    r"CONFIG GET|CLIENT (LIST|NO-EVICT)|SLOWLOG (GET|LEN)|LATENCY (DOCTOR|GRAPH|HISTOGRAM|HISTORY|LATEST)|MONITOR|ROLE"
    r"|ACL (GETUSER|LIST|USERS|DRYRUN)|MODULE LIST|LASTSAVE|CLUSTER (REPLICAS|SLAVES|COUNT-FAILURE-REPORTS)|\w+ HELP"
    r"|HOTKEYS GET"
)
# They change no key, so Redis does not flag them.
_ACTS = frozenset(
    {"PUBLISH", "SPUBLISH", "SCRIPT FLUSH", "SCRIPT KILL", "SCRIPT LOAD", "FUNCTION KILL", "MEMORY PURGE"}
)
_OPAQUE = frozenset({"EVALSHA", "FCALL", "DEBUG", "MODULE LOAD", "MODULE LOADEX"})
# Their source has the delete flag, but what it held is kept under another key.
_MOVES = frozenset("RENAME RENAMENX MOVE SMOVE LMOVE BLMOVE RPOPLPUSH BRPOPLPUSH XAUTOCLAIM".split())
_SCRIPT_CALL = re.compile(r"""\b(?:redis|server)\.p?call\s*\(\s*(['"])(\w+)\1\s*(?:,\s*(['"])(\w+)\3\s*)?(?=[,)])""")


@cache
def _table() -> dict[str, tuple[list[str], list[list[int]]]]:
    commands = json.loads(Path(__file__).with_name("redis_commands.json").read_text())["commands"]
    return {name: (flags, keys) for name, (flags, keys) in commands.items()}


def is_command(name: str) -> bool:
    return name.upper() in _table()


def words_of(line: str) -> list[str] | None:
    """As redis-cli and the server split a line."""
    if not re.search(r"['\"]", line):
        return line.split()
    try:
        return shlex.split(line) if len(line) <= _LONGEST_LINE and "\\x" not in line else None
    except ValueError:
        return None


def intent_of_commands(commands: Iterable[Sequence[str] | None], host: str | None = None) -> Intent:
    """None stands for a command that could not be read."""
    found = list(islice((command for command in commands if command is None or command), _MOST_COMMANDS + 1))
    intent = Intent(tuple(_statement(command, host) for command in found[:_MOST_COMMANDS] if command))
    is_whole = None not in found and len(found) <= _MOST_COMMANDS
    return intent if is_whole else intent + unreadable("Redis commands that are malformed or too many")


def _statement(words: Sequence[str], host: str | None) -> Statement:
    name, effect = _name(words), _effect(words)
    keys: list[str] = []
    if effect != "read" and name == "EVAL" and re.fullmatch(r"[0-9]{1,4}", "".join(words[2:3])):
        keys += words[3 : 3 + int(words[2])]
    for first, last, step in _table().get(name, ([], []))[1] if effect != "read" else ():
        keys += words[first : (last + 1) or None : step]
    text = " ".join(word if re.fullmatch(r"[^\s'\"]+", word) else shlex.quote(word) for word in _public(words))
    objects = tuple(dict.fromkeys(shown(key) for key in keys if is_known(key)))
    return Statement(language="redis", text=shown(text), effect=effect, objects=objects, host=host)


def _public(words: Sequence[str]) -> Sequence[str]:
    """Up to where a password would start."""
    capitals = [word.upper() for word in words]
    if capitals[:2] == ["ACL", "SETUSER"]:
        return [word for word in words if not word.startswith((">", "<", "#", "!"))]
    if capitals[0] in ("AUTH", "HELLO", "MIGRATE") or capitals[:2] == ["CONFIG", "SET"]:
        marks = ("AUTH", "AUTH2", "REQUIREPASS", "MASTERAUTH", "PRIMARYAUTH")
        return words[: next((index + 1 for index, word in enumerate(capitals) if word in marks), len(words))]
    return words


def _name(words: Sequence[str]) -> str:
    name = words[0].upper()
    return f"{name} {words[1].upper()}" if words[1:] and "container" in _table().get(name, ([], []))[0] else name


def _effect(words: Sequence[str]) -> StatementEffect:
    name = _name(words)
    if " ".join(words[:2]).upper() == "DEBUG OBJECT":
        return "read"
    if name not in _table() or name in _OPAQUE:
        return "unknown"
    if name == "EVAL":
        return _script_effect("".join(words[1:2]))
    flags = _table()[name][0]
    if name in _DESTROYS or _expires_now(name, words) or ("delete" in flags and name not in _MOVES):
        return "destroy"
    if _LOOKS.fullmatch(name) or _looks_with(name, words):
        return "read"
    return "write" if name in _ACTS or {"write", "admin"}.intersection(flags) else "read"


def _expires_now(name: str, words: Sequence[str]) -> bool:
    return bool(re.fullmatch(r"H?P?EXPIRE(AT)?", name) and re.fullmatch(r"-\d+|0+", "".join(words[2:3])))


def _looks_with(name: str, words: Sequence[str]) -> bool:
    """Some commands are flagged for what they do only with a certain argument."""
    if any(map(SPLITTING.search, words)) or not all(map(is_known, words[2:])):
        return False
    rest = {word.upper() for word in words[2:]}
    if name in ("SORT", "GEORADIUS", "GEORADIUSBYMEMBER"):
        return not rest & {"STORE", "STOREDIST"}
    return (name == "ACL LOG" and "RESET" not in rest) or (name == "GETEX" and not rest)


def _script_effect(script: str) -> StatementEffect:
    calls = [[found[2], *filter(None, [found[4]])] for found in _SCRIPT_CALL.finditer(script)]
    # The arguments are not read, so each is given one that could be anything.
    effects: list[StatementEffect] = [
        "unknown" if re.fullmatch(r"(?i)EVAL|H?P?EXPIRE(AT)?", call[0]) else _effect([*call, "STORE"]) for call in calls
    ]
    indirect = re.search(r"\b(redis|server|_G|[gs]etfenv|load\w*|rawget)\b", _SCRIPT_CALL.sub("", script))
    effects.append("read")
    effect = max(effects, key=ORDER.index)
    return "unknown" if (indirect or not is_known(script)) and effect != "destroy" else effect
