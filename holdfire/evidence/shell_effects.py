"""What a command run inside a pod does: read, write, or something that cannot be known."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Arguments = Sequence[str]
SYSTEM_FOLDERS = ("", "/bin", "/sbin", "/usr/bin", "/usr/sbin")
SHELLS = ("sh", "ash", "bash", "dash")
_SHELL_OPTIONS = re.compile(r"-[euxl]*c[eux]*")
_DEEPEST_NESTING = 5
_LONGEST_SCRIPT = 20_000
_OPAQUE_SYNTAX = ("function_definition", "declaration_command", "ERROR")
STEERS_PROGRAMS = re.compile(r"PATH|IFS|ENV|BASH_.*|LD_.*|.*RC|HOME|PS4")


class Effect(IntEnum):
    """Ordered, so that `max` gives the effect of several commands."""

    READ = 0
    UNKNOWN = 1
    WRITE = 2


HARMLESS_FILES = frozenset({"-", "/dev/null", "/dev/stdout", "/dev/stderr"})

READERS = frozenset(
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
WRITING_METHODS = ("PUT", "PATCH", "DELETE")


def program_effect(name: str, arguments: Arguments) -> Effect:
    if name == "printf" and "".join(arguments[:1]).startswith("-v"):  # It sets a variable, perhaps PATH.
        return Effect.UNKNOWN
    if name in READERS:
        return Effect.READ
    if name in _WRITERS:
        return Effect.WRITE
    return _BY_ARGUMENTS[name](arguments) if name in _BY_ARGUMENTS else Effect.UNKNOWN


def depends_on_arguments(name: str) -> bool:
    return name in _BY_ARGUMENTS


def _read_if(condition: object) -> Effect:
    return Effect.READ if condition else Effect.UNKNOWN


def options_of(arguments: Arguments, valued: str, long_valued: Sequence[str] = ()) -> list[tuple[str, str]]:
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
    options = options_of(arguments, "OTtU", long_valued)
    known = {"", *"qSOTtUvn", "quiet", "spider", "server-response", "no-check-certificate", *long_valued}
    outputs = [value for name, value in options if name in ("O", "output-document")]
    saves_nothing = set(outputs) <= HARMLESS_FILES and (outputs or ("spider", "") in options)
    return _read_if(saves_nothing and {name for name, _ in options} <= known)


def _curl(arguments: Arguments) -> Effect:
    long_valued = ("output", "request", "max-time", "connect-timeout", "header", "write-out", "retry")
    options = options_of(arguments, "oXmHw", long_valued)
    known = {"", *"sSfiIvkLoXmHw4", "silent", "show-error", "fail", "include", "head", "insecure", *long_valued}
    methods = {value.upper() for name, value in options if name in ("X", "request")}
    if methods.intersection(WRITING_METHODS):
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
    options = options_of(arguments, "e")
    if any(name in ("i", "in-place") for name, _ in options):
        return Effect.WRITE
    scripts = [value for name, value in options if name == "e"] or [value for name, value in options if not name][:1]
    return _read_if({name for name, _ in options} <= {"", *"neEr"} and all(map(_PRINTING_SED.fullmatch, scripts)))


def _awk(arguments: Arguments) -> Effect:
    plain = {name for name, _ in options_of(arguments, "Fv")} <= {"", "F", "v"}
    return _read_if(plain and not any(re.search(r"system|[>|@]", word) for word in arguments))


def _ip(arguments: Arguments) -> Effect:
    words = [word for word in arguments if word not in ("-4", "-6", "-o", "-s", "-br")]
    return _read_if(words[:1] and not words[0].startswith("-") and words[1:2] in ([], ["show"], ["list"], ["get"]))


def _only(letters: str, valued: str = "", most_operands: int = 1000) -> Callable[[Arguments], Effect]:
    def effect(arguments: Arguments) -> Effect:
        names = [name for name, _ in options_of(arguments, valued)]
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
    "nc": lambda arguments: max(_only("zvnu", "w")(arguments), _read_if(("z", "") in options_of(arguments, "w"))),
    "sed": _sed,
    "sort": _only("nrufhV", "kt"),
    "ss": _only("alntupxeos46"),
    "tee": lambda arguments: Effect.READ if set(arguments) <= HARMLESS_FILES | {"-a"} else Effect.WRITE,
    "uniq": _only("cdui", most_operands=1),
    "wget": _wget,
    "xxd": _only("p", "lcs", most_operands=1),
}


def command_effect(command: Sequence[str], depth: int = 0) -> Effect:
    if not command or depth > _DEEPEST_NESTING:
        return Effect.UNKNOWN
    folder, _, name = command[0].rpartition("/")
    arguments = command[1:]
    if folder not in SYSTEM_FOLDERS:
        return Effect.UNKNOWN
    if name in SHELLS:
        runs_script = len(arguments) == 2 and _SHELL_OPTIONS.fullmatch(arguments[0])
        return _script_effect(arguments[1], depth + 1) if runs_script else Effect.UNKNOWN
    if name in ("busybox", "env", "time", "exec", "command"):
        only_names = name == "command" and tuple(arguments[:1]) == ("-v",)  # For the others, -v is verbose.
        return command_effect(arguments, depth + 1) if arguments and not only_names else Effect.READ
    if name == "timeout":
        return command_effect(arguments[1:], depth + 1)
    return program_effect(name, arguments)


@cache
def _bash() -> "Language":
    import tree_sitter_bash  # Only trials with a shell command pay for these.
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _script_effect(script: str, depth: int) -> Effect:
    from tree_sitter import Parser

    if len(script) > _LONGEST_SCRIPT:
        return Effect.UNKNOWN
    root = Parser(_bash()).parse(script.encode(errors="replace")).root_node
    nodes = list(_walk(root))
    tainted = any(map(_may_bind_an_option, nodes))
    effects = [_node_effect(node, tainted, depth) for node in nodes]
    return max([*effects, Effect.UNKNOWN if root.has_error else Effect.READ])


def _walk(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.named_children


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _word(node: "Node") -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _may_bind_an_option(node: "Node") -> bool:
    """Whether the script can put something like `--post-data` into a variable."""
    if node.type == "command":
        return _text(node.child_by_field_name("name")) == "set" and "--" in _text(node)
    values = node.children_by_field_name("value") if node.type in ("variable_assignment", "for_statement") else ()
    return any(re.search(r"(^|\s)-|[$`]", _word(value)) for value in values if "$(seq " not in _text(value))


def _node_effect(node: "Node", tainted: bool, depth: int) -> Effect:
    if node.type in _OPAQUE_SYNTAX:
        return Effect.UNKNOWN
    if node.type == "variable_assignment" and STEERS_PROGRAMS.fullmatch(_text(node.child_by_field_name("name"))):
        return Effect.UNKNOWN
    if node.type == "file_redirect":
        return _redirect_effect(node)
    return _simple_command_effect(node, tainted, depth) if node.type == "command" else Effect.READ


def _redirect_effect(node: "Node") -> Effect:
    operator = next((child.type for child in node.children if not child.is_named), "")
    target, *more_arguments = [_word(word) for word in node.children_by_field_name("destination")] or [""]
    if more_arguments:  # The parser files a command's later arguments here, out of sight of the checks on it.
        return Effect.UNKNOWN
    if ">" not in operator or target in HARMLESS_FILES or (operator.startswith(">&") and (target or "0").isdigit()):
        return Effect.READ
    # A scratch file is probably harmless, but an application may keep its state there.
    return Effect.UNKNOWN if target.startswith(("/tmp/", "/dev/", "$")) else Effect.WRITE


def _simple_command_effect(node: "Node", tainted: bool, depth: int) -> Effect:
    name, arguments = node.child_by_field_name("name"), node.children_by_field_name("argument")
    words = [_word(word) for word in (name, *arguments) if word]
    effect = command_effect(words, depth)
    computed = [_text(word) for word in arguments if re.search(r"[$`{]", _text(word)) and word.type != "raw_string"]
    loose = [text for text in computed if not text.startswith('"http')]  # A quoted URL cannot become an option.
    opaque = any(tainted or re.search(r"\$\(|`|\$'|\$\{\w+\W[^}]*-|\{[^}]*,", text) for text in loose)
    programs = [word.rpartition("/")[2] for word in words]
    sensitive = any(depends_on_arguments(program) for program in programs)
    if (opaque and sensitive) or (computed and set(programs) & set(SHELLS)):
        return max(effect, Effect.UNKNOWN)
    return effect
