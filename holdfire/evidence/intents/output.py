"""What a program prints, where its arguments and input alone decide that."""

import base64
import re

from holdfire.evidence.intents.call import Call
from holdfire.evidence.intents.expansion import TooMuchError
from holdfire.evidence.intents.shell_parser import unescape
from holdfire.evidence.intents.values import ANYTHING, Hole, decoded, is_known, is_number

_SILENT = frozenset(": [ [[ false sleep test true usleep wait".split())
_LONGEST_OUTPUT = 200_000


def output_of(call: Call) -> str:
    name, arguments = call.name, list(call.arguments)
    if name in _SILENT:
        return ""
    if name == "echo":
        return _echo(arguments)
    if name == "printf":
        return _printf(arguments[1:] if arguments[:1] == ["--"] else arguments)
    if name == "tee" or (name == "cat" and arguments in ([], ["-"])):
        return call.stdin.text
    if name == "base64" and arguments in (["-d"], ["--decode"]):
        return _base64(call.stdin.text)
    if _prints_numbers(name, arguments):
        return Hole.NUMBER.of(f"$({call.text})") + "\n"
    return Hole.SETTING.of(f"$({call.text})") + "\n" if _prints_a_setting(call) else ANYTHING


def _prints_numbers(name: str, arguments: list[str]) -> bool:
    if name in ("seq", "expr"):
        return all(is_number(word) or word in ("+", "-", "*", "/") for word in arguments)
    if name == "date":
        return bool(re.fullmatch(r"(-u )?\+(%[sNYmdHMS])+", " ".join(arguments)))
    if name == "pgrep":
        return all(re.fullmatch(r"-[fonx]+|\w.*", word) for word in arguments)
    return name in ("pidof", "nproc") or (name == "wc" and arguments in (["-l"], ["-c"]))


def _prints_a_setting(call: Call) -> bool:
    name, arguments = call.name, call.arguments
    if name == "cat":  # Where passwords are mounted.
        folders = ("/etc/", "/run/secrets/", "/var/run/secrets/", "/secrets/", "/opt/bitnami/")
        places = r"[\U000f0080-\U000f00ff]+|(?:" + "|".join(folders) + r")(?!.*\.\.)[\w./-]+"
        return len(arguments) == 1 and not call.stdin.text and bool(re.fullmatch(places, arguments[0]))
    if name == "printenv":
        return len(arguments) == 1 and arguments[0].isidentifier() and arguments[0] not in call.variables
    return name in ("hostname", "whoami")


def _echo(arguments: list[str]) -> str:
    flags = ""
    while arguments and re.fullmatch(r"-[neE]+", arguments[0]):
        flags += arguments.pop(0)
    text = " ".join(arguments)
    # dash reads escapes without -e. Those it does not know, as in psql's `\dt`, are left alone by every shell.
    if "e" in flags or re.search(r"\\[abcefnrtv0-7\\]", text):
        plain = unescape(text)
        # bash would leave the line whole, and so a comment or a quote could end elsewhere.
        if plain is None or ("e" not in flags and re.search(r"#|--|['\"]|\\\\", text)):
            return ANYTHING
        text = plain
    return text if "n" in flags else text + "\n"


def _printf(arguments: list[str]) -> str:
    template = unescape(arguments[0]) if arguments and not arguments[0].startswith("-") else None
    if template is None or not set(re.findall("(?s)%.?", template)) <= {"%s", "%d", "%%"}:
        return ANYTHING
    pieces, values = re.split("(%.)", template), arguments[1:]
    slots = sum(piece in ("%s", "%d") for piece in pieces)
    rounds = max(1, -(-len(values) // slots)) if slots else 1
    if rounds * len(template) > _LONGEST_OUTPUT:
        raise TooMuchError
    if "%d" in pieces and not all(map(is_number, values)):
        return ANYTHING
    left = iter(values)
    return "".join(next(left, "") if it in ("%s", "%d") else it.replace("%%", "%") for it in pieces * rounds)


def _base64(text: str) -> str:
    try:
        return decoded(base64.b64decode("".join(text.split()), validate=True)) if is_known(text) else ANYTHING
    except ValueError:
        return ANYTHING
