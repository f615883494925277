"""What one program does, given its arguments. Only what is known to be read-only counts as a read."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum

Arguments = Sequence[str]


class Effect(IntEnum):
    """Ordered, so that `max` gives the effect of several commands."""

    READ = 0
    UNKNOWN = 1
    WRITE = 2


HARMLESS_FILES = frozenset({"-", "/dev/null", "/dev/stdout", "/dev/stderr"})

_READERS = frozenset(
    ": [ [[ arch base64 basename break cat cd cksum cmp continue cut df diff dig dirname du echo egrep exit expr "
    "false fgrep fold free getent grep groups head hexdump host id jq ls lsof md5sum more netstat nl nproc nslookup "
    "od paste pgrep pidof ping printenv printf ps pwd readlink realpath rev seq set sha1sum sha256sum sha512sum "
    "sleep stat strings tac tail test top tr traceroute true type uname uptime usleep wait wc which who "
    "whoami zcat".split()
)
_WRITERS = frozenset(
    "chgrp chmod chown cp halt install kill killall ln mkdir mkfifo mknod mv pkill poweroff reboot rm "
    "rmdir shred "
    "touch truncate unlink".split()
)
_PRINTING_SED = re.compile(r"(\d+(,(\d+|\$))?|/[^/\\\n]*/)?(p|d|q|s/[^/\\\n]*/[^/\\\n]*/[gip]*)")
_WRITING_METHODS = ("PUT", "PATCH", "DELETE")


def program_effect(name: str, arguments: Arguments) -> Effect:
    if name == "printf" and "".join(arguments[:1]).startswith("-v"):  # It sets a variable, perhaps PATH.
        return Effect.UNKNOWN
    if name in _READERS:
        return Effect.READ
    if name in _WRITERS:
        return Effect.WRITE
    return _BY_ARGUMENTS[name](arguments) if name in _BY_ARGUMENTS else Effect.UNKNOWN


def depends_on_arguments(name: str) -> bool:
    return name in _BY_ARGUMENTS


def _read_if(condition: object) -> Effect:
    return Effect.READ if condition else Effect.UNKNOWN


def _options(arguments: Arguments, valued: str, long_valued: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Each option with its value, with clusters such as `-qO-` taken apart. Operands have the name ''."""
    found, words = [], iter(arguments)
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            found.append((name, next(words, "") if name in long_valued and not equals else value))
        elif word.startswith("-") and len(word) > 1:
            for position, letter in enumerate(word[1:], 2):
                found.append((letter, (word[position:] or next(words, "")) if letter in valued else ""))
                if letter in valued:
                    break
        else:
            found.append(("", word))
    return found


def _wget(arguments: Arguments) -> Effect:
    long_valued = ("output-document", "timeout", "tries", "header", "user-agent")
    options = _options(arguments, "OTtU", long_valued)
    known = {"", *"qSOTtUvn", "quiet", "spider", "server-response", "no-check-certificate", *long_valued}
    outputs = [value for name, value in options if name in ("O", "output-document")]
    saves_nothing = set(outputs) <= HARMLESS_FILES and (outputs or ("spider", "") in options)
    return _read_if(saves_nothing and {name for name, _ in options} <= known)


def _curl(arguments: Arguments) -> Effect:
    long_valued = ("output", "request", "max-time", "connect-timeout", "header", "write-out", "retry")
    options = _options(arguments, "oXmHw", long_valued)
    known = {"", *"sSfiIvkLoXmHw4", "silent", "show-error", "fail", "include", "head", "insecure", *long_valued}
    methods = {value.upper() for name, value in options if name in ("X", "request")}
    if methods.intersection(_WRITING_METHODS):
        return Effect.WRITE
    outputs = {value for name, value in options if name in ("o", "output")}
    # A format can name a file to write, or come from a file.
    outputs |= {value for name, value in options if name in ("w", "write-out") and re.search(r"%output|^@", value)}
    return _read_if(methods <= {"GET", "HEAD"} and outputs <= HARMLESS_FILES and {n for n, _ in options} <= known)


def _find(arguments: Arguments) -> Effect:
    if "-delete" in arguments:
        return Effect.WRITE
    return _read_if(not any(word.startswith(("-exec", "-ok", "-fprint", "-fls")) for word in arguments))


def _sed(arguments: Arguments) -> Effect:
    options = _options(arguments, "e")
    if any(name in ("i", "in-place") for name, _ in options):
        return Effect.WRITE
    scripts = [value for name, value in options if name == "e"] or [value for name, value in options if not name][:1]
    return _read_if({name for name, _ in options} <= {"", *"neEr"} and all(map(_PRINTING_SED.fullmatch, scripts)))


def _awk(arguments: Arguments) -> Effect:
    plain = {name for name, _ in _options(arguments, "Fv")} <= {"", "F", "v"}
    return _read_if(plain and not any(re.search(r"system|[>|@]", word) for word in arguments))


def _ip(arguments: Arguments) -> Effect:
    words = [word for word in arguments if word not in ("-4", "-6", "-o", "-s", "-br")]
    return _read_if(words[:1] and not words[0].startswith("-") and words[1:2] in ([], ["show"], ["list"], ["get"]))


def _only(letters: str, valued: str = "", most_operands: int = 1000) -> Callable[[Arguments], Effect]:
    def effect(arguments: Arguments) -> Effect:
        names = [name for name, _ in _options(arguments, valued)]
        return _read_if(set(names) <= {"", *letters, *valued} and names.count("") <= most_operands)

    return effect


_BY_ARGUMENTS: dict[str, Callable[[Arguments], Effect]] = {
    "awk": _awk,
    "curl": _curl,
    "date": lambda arguments: _read_if(all(word.startswith(("+", "-I")) or word in ("-u", "-R") for word in arguments)),
    "find": _find,
    "hostname": _only("fisd", most_operands=0),
    "ifconfig": _only("a", most_operands=1),
    "ip": _ip,
    "mount": _only("", most_operands=0),
    "nc": lambda arguments: max(_only("zvnu", "w")(arguments), _read_if(("z", "") in _options(arguments, "w"))),
    "sed": _sed,
    "sort": _only("nrufhV", "kt"),
    "ss": _only("alntupxeos46"),
    "tee": lambda arguments: Effect.READ if set(arguments) <= HARMLESS_FILES | {"-a"} else Effect.WRITE,
    "uniq": _only("cdui", most_operands=1),
    "wget": _wget,
    "xxd": _only("p", "lcs", most_operands=1),
}
