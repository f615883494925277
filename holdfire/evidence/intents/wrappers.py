"""Programs that start another program."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

from holdfire.evidence.intents.call import Call, Input, Options, leading
from holdfire.evidence.intents.values import ANYTHING, NUMBERS, Hole, is_known, is_number, unquoted

_MOST_RUNS = 50


@dataclass(frozen=True)
class Wrapped:
    commands: list[list[str]]
    variables: dict[str, str] = field(default_factory=dict)
    stdin: Input | None = None
    """If it is not the wrapper's own."""
    leaves_the_folder: bool = False


# The flags, the options with a value, the long options, and the number of operands before the command.
_PLAIN = {
    "busybox": ("", "", "", 0),
    "builtin": ("", "", "", 0),
    "dumb-init": ("", "", "", 0),
    "exec": ("", "", "", 0),
    "gosu": ("", "", "", 1),
    "ionice": ("t", "cn", "", 0),
    "nice": ("0123456789", "n", "adjustment", 0),
    "nohup": ("", "", "", 0),
    "setsid": ("cfw", "", "fork wait", 0),
    "stdbuf": ("", "ioe", "", 0),
    "su-exec": ("", "", "", 1),
    "time": ("pv", "f", "", 0),
    "timeout": ("v", "sk", "signal kill-after foreground preserve-status", 1),
    "tini": ("sg", "", "", 0),
}


def _one(command: list[str]) -> list[list[str]]:
    return [command] if command else []


def _plain(call: Call) -> Wrapped | None:
    flags, valued, long, skipped = _PLAIN[call.name]
    options, rest = leading(call.arguments, valued, "signal kill-after adjustment" if long else "")
    return Wrapped(_one(rest[skipped:])) if options.only(flags, long) else None


def _command(call: Call) -> Wrapped | None:
    options, rest = leading(call.arguments)
    return Wrapped([] if options.has("v V") else _one(rest))


def _assignments(words: list[str]) -> tuple[dict[str, str], list[str]]:
    count = next((index for index, word in enumerate(words) if not re.match(r"[^=]+=", word)), len(words))
    return {name: value for name, _, value in (word.partition("=") for word in words[:count])}, words[count:]


def _env(call: Call) -> Wrapped | None:
    options, rest = leading(call.arguments, "u", "unset")
    variables, command = _assignments(rest)
    dropped = call.variables if options.has("i ignore-environment") or options.operands else options.values("u unset")
    if not options.only("i0", "ignore-environment"):
        return None
    return Wrapped(_one(command), {name: "" for name in dropped if name != "0"} | variables)


def _forgotten(call: Call) -> dict[str, str]:
    """Whether a change of user keeps the environment depends on the pod's settings."""
    return {name: Hole.WORD.of(f"${name}") for name in call.variables if not re.match("PG|PATH$|0", name)}


def _sudo(call: Call) -> Wrapped | None:
    options, rest = leading(call.arguments, "ug", "user group")
    variables, command = _assignments(rest)
    if not options.only("EHnis", "preserve-env login"):
        return None
    commands = _one(command or (["sh"] if options.has("i s login") else []))
    return Wrapped(commands, _forgotten(call) | variables, leaves_the_folder=options.has("i login"))


def _su(call: Call) -> Wrapped | None:
    options, rest = leading(call.arguments, "ug", "user group")
    if call.name == "runuser" and options.has("u user"):
        return Wrapped(_one(rest)) if options.only("mp") else None
    options = Options(call.arguments, "csg", "command shell")
    if not options.only("lmp", "login") or len([word for word in options.operands if word != "-"]) > 1:
        return None
    script = ["-c", options.last("c command")] if options.has("c command") else []
    is_login = options.has("l login") or "-" in options.operands
    return Wrapped([[options.last("s shell", "sh"), *script]], _forgotten(call), leaves_the_folder=is_login)


def _watch(call: Call) -> Wrapped | None:
    options, rest = leading(call.arguments, "n", "interval")
    if not options.only("dtbegcx", "differences no-title"):
        return None
    return Wrapped(_one(rest) if options.has("x") else [["sh", "-c", " ".join(rest)]], stdin=Input())


def _xargs(call: Call) -> Wrapped | None:
    options, rest = leading(call.arguments, "InPLd", "max-args max-procs delimiter")
    if not options.only("0rt", "null no-run-if-empty verbose"):
        return None
    command, text, mark = rest or ["echo"], call.stdin.text, options.last("I")
    is_plain = is_known(NUMBERS.sub("", text)) and not options.has("0 null d delimiter") and len(text) < 10_000
    if mark:
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        items = lines if is_plain and len(lines) <= _MOST_RUNS and not re.search(r"['\"\\]", text) else [ANYTHING]
        return Wrapped([[word.replace(mark, item) for word in command] for item in items], stdin=Input())
    try:
        items = shlex.split(text) if is_plain else [unquoted(ANYTHING)]
    except ValueError:
        return None
    size = options.last("n max-args")
    if options.has("L") or not re.fullmatch(r"([1-9]\d?)?", size) or (size and len(items) > _MOST_RUNS):
        items, size = [items[0] if items and all(map(is_number, items)) else unquoted(ANYTHING)], ""
    step = int(size or len(items) or 1)
    return Wrapped([command + items[start : start + step] for start in range(0, len(items) or 1, step)], stdin=Input())


WRAPPERS: dict[str, Callable[[Call], Wrapped | None]] = {
    **dict.fromkeys(_PLAIN, _plain),
    "command": _command,
    "env": _env,
    "runuser": _su,
    "su": _su,
    "sudo": _sudo,
    "watch": _watch,
    "xargs": _xargs,
}
"""Each gives None for options that it does not know."""
