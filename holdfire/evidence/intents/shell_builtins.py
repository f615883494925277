"""The commands that change a shell's own state. Each says whether that change could be followed."""

import re
from collections.abc import Callable

from holdfire.evidence.intents.call import Call, leading, resolve
from holdfire.evidence.intents.expansion import Scope
from holdfire.evidence.intents.values import Hole, is_known, may_become_an_option
from holdfire.evidence.shell_effects import STEERS_PROGRAMS

_NAMES_A_PROGRAM = re.compile(r".*(PAGER|EDITOR)|LESS.*|SHELL|PROMPT_COMMAND|PS[012]|CDPATH|TAR_OPTIONS|TAPE|CURL_HOME")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def hides_a_command(text: str) -> bool:
    """bash runs what is in an array's subscript wherever it takes text for a number or a variable's name."""
    return bool(re.search(r"\$\(|`", text.partition("[")[2]))


def steers_programs(name: str, value: str) -> bool:
    """Whether a program may do something else than its name says, with this variable set."""
    if name == "PATH" and value.startswith(Hole.SETTING.of("$PATH") + ":"):
        return False
    if _NAMES_A_PROGRAM.fullmatch(name):
        return value not in ("", "cat")
    is_steering = STEERS_PROGRAMS.fullmatch(name) and not name.endswith("SRC") and name != "RC"
    return bool(is_steering) or not _NAME.fullmatch(name) or hides_a_command(value)


def _cd(call: Call, scope: Scope) -> bool:
    target = [Hole.SETTING.of("~"), *(word for word in call.arguments if word not in ("-P", "-L", "--"))][-1]
    scope.folder = Hole.WORD.of("$OLDPWD") if target == "-" else resolve(scope.folder, target)
    scope.variables.pop("PWD", None)
    return True


def _declare(call: Call, scope: Scope) -> bool:
    options, words = leading(call.arguments)
    is_plain = options.only("px") and call.name != "readonly"  # Later assignments to such a variable fail.
    for name, equals, value in (word.partition("=") for word in words):
        if equals or call.name == "local":
            scope.variables[name] = value if equals else Hole.WORD.of(f"${name}")
            is_plain = is_plain and not steers_programs(name, value)
        if call.name == "export" or options.has("x"):
            scope.exported |= {name}
        is_plain = is_plain and is_known(name)
    return is_plain


def _read(call: Call, scope: Scope) -> bool:
    options, names = leading(call.arguments, "dnNptu")
    scope.variables |= {name: Hole.WORD.of(f"${name}") for name in names}
    return options.only("rs") and not any(steers_programs(name, "?") for name in names)


def _unset(call: Call, scope: Scope) -> bool:
    options, names = leading(call.arguments)
    scope.variables |= dict.fromkeys(names, "")
    scope.functions |= {name: None for name in names if name in scope.functions}
    return options.only("v") and not any(steers_programs(name, "") for name in names)


def _set(call: Call, scope: Scope) -> bool:
    flags = re.sub(r"[-+][a-z]*o (pipefail|errexit|nounset|xtrace)|[-+][euxvf]+\b", "", " ".join(call.arguments))
    if call.arguments and call.arguments[0] == "--":
        scope.parameters = None if call.may_gain_arguments else tuple(call.arguments[1:])
        return True
    return not flags.strip() and not any(map(may_become_an_option, call.arguments))


def _shift(call: Call, scope: Scope) -> bool:
    scope.parameters = None if call.arguments or scope.parameters is None else scope.parameters[1:]
    return True


BUILTINS: dict[str, Callable[[Call, Scope], bool]] = {
    **dict.fromkeys(("break", "continue", "return", "exit", "logout", "umask", "ulimit"), lambda call, scope: True),
    **dict.fromkeys(("declare", "export", "local", "readonly"), _declare),
    "cd": _cd,
    "read": _read,
    "set": _set,
    "shift": _shift,
    "unset": _unset,
}
