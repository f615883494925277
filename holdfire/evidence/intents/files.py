"""Programs that can write files, and the files that they write."""

import re
from collections.abc import Callable
from itertools import takewhile

from holdfire.evidence.intents.call import NOT_FILES, Call, Input, Options
from holdfire.evidence.intents.intent import Intent, total
from holdfire.evidence.intents.values import ANYTHING, NUMBERS, is_known

_SED_PATTERN = r"/(?:[^/\\\n\[]|\\.|\[[^\]/\n]*\])*+/"
_SED_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|{_SED_PATTERN}I?)"
_SED_PRINTS = re.compile(
    rf"(?:[\s;{{}}]|(?:{_SED_ADDRESS}(?:,(?:{_SED_ADDRESS}|\+\d+))?)? *+!? *+"
    r"(?:\{|(?:[pdqnNPDgGhHx=]|[sy]([/|#,:@])(?:(?!\1)[^\\\n\[]|\\.|\[(?:(?!\1)[^\]\n])*+\])*+\1"
    r"(?:(?!\1)[^\\\n]|\\.)*+\1[gipI\d]*+)(?= *(?:[;}\n]|\Z))))*"
)
_FIND_TESTS_WITH_A_VALUE = re.compile(r"-(i?(name|path|regex|wholename|lname)|printf|newer\w*|user|group)")


def _operands(valued: str = "", long_valued: str = "", only_creates: bool = False) -> Callable[[Call], Intent]:
    return lambda call: call.writes(Options(call.arguments, valued, long_valued).operands, only_creates)


def _attributes(call: Call) -> Intent:
    """The first operand is a mode or an owner, and a mode such as `-w` looks like an option."""
    options = Options(call.arguments, "", "reference")
    is_given = options.has("reference") or (call.name == "chmod" and options.has("r w x X s t"))
    return call.writes(options.operands if is_given else options.operands[1:])


def _copy(call: Call) -> Intent:
    options = Options(call.arguments, "tSmog" if call.name == "install" else "tS", "target-directory suffix mode")
    operands = options.operands
    if call.name == "install" and options.has("d directory"):
        return call.writes(operands, only_creates=True)
    targets = options.values("t target-directory")
    if not targets:
        operands, targets = (operands, ["."]) if len(operands) == 1 else (operands[:-1], operands[-1:])
    # Writing through a link changes what it points at, whatever the link's own path looks like.
    links = call.name == "ln" or (call.name == "cp" and options.has("l s link symbolic-link"))
    intent = call.writes([*operands, *targets] if call.name == "mv" else targets)
    return intent + call.unknown() if links else intent


def _remove(call: Call) -> Intent:
    operands = Options(call.arguments).operands
    return call.writes(operands) + (call.acts() if NOT_FILES.intersection(operands) else Intent())


def _dd(call: Call) -> Intent:
    if not all(is_known(word.partition("=")[0]) for word in call.arguments):
        return call.unknown()
    return call.writes(word[3:] for word in call.arguments if word.startswith("of="))


def _sed(call: Call) -> Intent:
    # The letters after -i are a suffix, and no options.
    arguments = [re.sub(r"^(-[nErsuz]*i).*", r"\1", word) for word in call.arguments]
    options = Options(arguments, "ef", "expression file")
    is_given = options.has("e expression f file")
    scripts = options.values("e expression") if is_given else options.operands[:1]
    if options.has("i in-place"):
        intent = call.writes(options.operands if is_given else options.operands[1:])
    else:
        intent = Intent()
    script = NUMBERS.sub("1", "\n".join(scripts))
    is_plain = is_known(script) and len(script) < 2000 and _SED_PRINTS.fullmatch(script) and not options.has("f file")
    return intent + call.read_if(is_plain and options.only("nErsuzi", "quiet silent regexp-extended in-place"))


def _sort(call: Call) -> Intent:
    options = Options(call.arguments, "ktoST", "key field-separator output")
    is_plain = options.only("bcdfghiMnRrsuVz", "reverse numeric-sort human-numeric-sort unique")
    return call.writes(options.values("o output")) + call.read_if(is_plain)


def _filter(valued: str, flags: str) -> Callable[[Call], Intent]:
    """Its second operand is where it writes."""

    def intent(call: Call) -> Intent:
        options = Options(call.arguments, valued)
        return call.saves(options.operands[1:]) if options.only(flags, "count") else call.unknown()

    return intent


def _compress(call: Call) -> Intent:
    options = Options(call.arguments, "S", "suffix")
    if options.has("c stdout to-stdout t test l list") or set(options.operands) <= {"-"}:
        return Intent()
    return call.unknown() if options.has("k keep") else call.writes(options.operands)


def _tar(call: Call) -> Intent:
    arguments = list(call.arguments)
    if arguments and not arguments[0].startswith("-"):  # In the old form, the values follow all the letters.
        letters, arguments, spelled = arguments[0], arguments[1:], []
        for letter in letters[:20]:
            spelled += [f"-{letter}", arguments.pop(0)] if letter in "fCTX" and arguments else [f"-{letter}"]
        arguments = spelled + arguments
    options = Options(arguments, "fCTX", "file directory exclude files-from")
    long = "create list extract to-stdout gzip bzip2 xz verbose dereference numeric-owner ignore-failed-read warning"
    if not options.only("ctxOzjJvhpP", long) or (options.has("x extract") and not options.has("O to-stdout")):
        return call.unknown()
    return call.saves(options.values("f file")) if options.has("c create") else Intent()


def _find(call: Call) -> Intent:
    words = list(call.arguments)
    while words and words[0] in ("-H", "-L", "-P"):
        words.pop(0)
    roots = list(takewhile(lambda word: not word.startswith("-") and word not in ("(", "!"), words))
    intent, rest, roots = Intent(), iter(words[len(roots) :]), roots or ["."]
    for word in rest:
        if _FIND_TESTS_WITH_A_VALUE.fullmatch(word):
            next(rest, "")
        elif word == "-delete":
            intent = total([intent, call.writes(roots)])
        elif word.startswith(("-fprint", "-fls")):
            intent += call.writes([next(rest, "")])
        elif word.startswith(("-exec", "-ok")):
            command = list(takewhile(lambda it: it not in (";", "+"), rest))
            intent += _for_each_found(call, word, command, roots)
    return intent


def _for_each_found(call: Call, action: str, command: list[str], roots: list[str]) -> Intent:
    for root in roots if command else ():
        # Inside a longer word, which may be a script, a file's name could mean anything.
        found = [f"{root.rstrip('/')}/*" if word == "{}" else word.replace("{}", ANYTHING) for word in command]
        call.run(found, Input(call.stdin.text))
    return call.read_if(not action.endswith("dir") or all(it == "{}" or it.startswith("-") for it in command[1:]))


PROGRAMS: dict[str, Callable[[Call], Intent]] = {
    **dict.fromkeys(("chgrp", "chmod", "chown"), _attributes),
    **dict.fromkeys(("cp", "install", "ln", "mv"), _copy),
    **dict.fromkeys(("rm", "rmdir", "unlink"), _remove),
    **dict.fromkeys(("bunzip2", "bzip2", "gunzip", "gzip", "unxz", "xz"), _compress),
    "dd": _dd,
    "fallocate": _operands("lo", "length offset"),
    "find": _find,
    "mkdir": _operands("m", "mode", only_creates=True),
    "mkfifo": _operands("m", "mode", only_creates=True),
    "sed": _sed,
    "shred": _operands("ns", "iterations size random-source"),
    "sort": _sort,
    "tar": _tar,
    "tee": _operands(),
    "touch": _operands("dtr", "date reference", only_creates=True),
    "truncate": _operands("sr", "size reference"),
    "uniq": _filter("fsw", "cdDuiz"),
    "xxd": _filter("lcsg", "prubi"),
}
