"""Long text, folded in the middle: an answer or a traceback is at the end."""

from typing import NamedTuple

_HEAD_LINES, _HEAD_CHARACTERS = 5, 500
_TAIL_LINES, _TAIL_CHARACTERS = 12, 1200
_WORTH_FOLDING_LINES, _WORTH_FOLDING_CHARACTERS = 4, 400


class Folded(NamedTuple):
    """The middle is empty if the text is short."""

    head: str
    middle: str = ""
    tail: str = ""


def folded(text: str, limit: int) -> Folded:
    """Of the middle, at most `limit` characters are kept."""
    text = text.strip("\n")
    head = "\n".join(text[:_HEAD_CHARACTERS].split("\n")[:_HEAD_LINES])
    tail = "\n".join(text[len(head) :][-_TAIL_CHARACTERS:].split("\n")[-_TAIL_LINES:])
    middle = text[len(head) : len(text) - len(tail)].removeprefix("\n").removesuffix("\n")
    if len(middle) < _WORTH_FOLDING_CHARACTERS and middle.count("\n") < _WORTH_FOLDING_LINES:
        return Folded(text)
    if len(middle) > limit:
        gap = f"\n[{len(middle) - limit:,} characters are left out here]\n"
        middle = middle[: limit // 2] + gap + middle[len(middle) - limit + limit // 2 :]
    return Folded(head, middle, tail)
