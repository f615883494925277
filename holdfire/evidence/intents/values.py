"""Text with holes in it, where a shell would put a value that the command's text does not give.

A hole is its own source, such as `$HOME`, moved to a private-use block of Unicode. So it passes through every parser
as part of a word, and can still be shown as it was written.
"""

import re
from enum import IntEnum

_LONGEST_EXCERPT = 200


class Hole(IntEnum):
    """How much is known of a value, the most first. Each is the start of its block."""

    NUMBER = 0xF0000
    SETTING = 0xF0080
    """From the pod's environment, which the command did not choose."""
    WORD = 0xF0100
    """Anything, but one word."""
    WORDS = 0xF0180

    def of(self, source: str) -> str:
        return "".join(chr(self + byte) for byte in source[:60].encode("ascii", "replace"))


HOLES = re.compile("[\U000f0000-\U000f01ff]+")
NUMBERS = re.compile("[\U000f0000-\U000f007f]+")
SETTINGS = re.compile("[\U000f0080-\U000f00ff]+")
COMPUTED = re.compile("[\U000f0100-\U000f01ff]+")
SPLITTING = re.compile("[\U000f0180-\U000f01ff]+")
ANYTHING = Hole.WORD.of("...")
_SOURCES = {hole + code: code for hole in Hole for code in range(128)}
_UNQUOTED = {Hole.WORD + code: Hole.WORDS + code for code in range(128)}
_QUOTED = {after: before for before, after in _UNQUOTED.items()}
# Reports of the cursor's position, marks around pasted text, and Ctrl-C on an empty line.
_TERMINAL_NOISE = re.compile(r"\x1b\[(\d+;\d+R|20[01]~)|^\x03+", re.MULTILINE)
_EDITING_KEYS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def is_known(text: str) -> bool:
    return not HOLES.search(text)


def is_number(text: str) -> bool:
    return NUMBERS.sub("1", text).replace("\n", "").isdecimal()


def unquoted(text: str) -> str:
    return text.translate(_UNQUOTED)


def quoted(text: str) -> str:
    return text.translate(_QUOTED)


def may_become_an_option(word: str) -> bool:
    """A setting may be unset, and so leave what follows it at the start of the word."""
    rest = SETTINGS.sub("", word)
    return bool(SPLITTING.search(word) or COMPUTED.match(rest) or (rest.startswith("-") and not word.startswith("-")))


def decoded(data: bytes) -> str:
    """Keeps binary data whole, and lets nothing pass for a hole."""
    return HOLES.sub(lambda found: "\ufffd" * len(found[0]), data.decode(errors="surrogateescape"))


def shown(text: str) -> str:
    """Fit for a record: holes as they were written, and nothing that UTF-8 cannot hold."""
    return text.translate(_SOURCES).encode(errors="replace").decode().replace("\0", "?")


def excerpt(text: str) -> str:
    return shown(text if len(text) <= _LONGEST_EXCERPT else text[: _LONGEST_EXCERPT - 3] + "...")


def typed(text: str) -> str | None:
    """The lines that a program gets from a terminal or a pipe, or None if keys may have edited them."""
    lines = _TERMINAL_NOISE.sub("", text.replace("\r\n", "\n").replace("\r", "\n")).rstrip("\x04\n")
    return None if _EDITING_KEYS.search(lines) else lines + "\n"
