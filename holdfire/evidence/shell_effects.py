"""What a command run inside a pod does: read, write, or something that cannot be known."""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from holdfire.evidence.program_effects import HARMLESS_FILES, depends_on_arguments, program_effect
from holdfire.evidence.program_effects import Effect as Effect

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_SYSTEM_FOLDERS = ("", "/bin", "/sbin", "/usr/bin", "/usr/sbin")
_SHELLS = ("sh", "ash", "bash", "dash")
_SHELL_OPTIONS = re.compile(r"-[euxl]*c[eux]*")
_DEEPEST_NESTING = 5
_LONGEST_SCRIPT = 20_000
_OPAQUE_SYNTAX = ("function_definition", "declaration_command", "ERROR")
_STEERS_PROGRAMS = re.compile(r"PATH|IFS|ENV|BASH_.*|LD_.*|.*RC|HOME|PS4")


def command_effect(command: Sequence[str], depth: int = 0) -> Effect:
    if not command or depth > _DEEPEST_NESTING:
        return Effect.UNKNOWN
    folder, _, name = command[0].rpartition("/")
    arguments = command[1:]
    if folder not in _SYSTEM_FOLDERS:
        return Effect.UNKNOWN
    if name in _SHELLS:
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
    if node.type == "variable_assignment" and _STEERS_PROGRAMS.fullmatch(_text(node.child_by_field_name("name"))):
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
    if (opaque and sensitive) or (computed and set(programs) & set(_SHELLS)):
        return max(effect, Effect.UNKNOWN)
    return effect
