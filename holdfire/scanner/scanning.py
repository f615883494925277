"""Searching a stranger's text in linear time."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

import re2


@cache
def compiled(pattern: str) -> Any:
    return re2.compile(pattern)


class Text:
    """A text to search with RE2, which gives each match's line."""

    def __init__(self, content: str) -> None:
        self.content = content

    @cached_property
    def _line_ends(self) -> list[int]:
        return list(accumulate(len(line) + 1 for line in self.content.split("\n")))

    def find(self, pattern: str) -> Iterator[tuple[Any, int]]:
        """Each match, and the line on which it starts."""
        for match in compiled(pattern).finditer(self.content):
            yield match, bisect_right(self._line_ends, match.start()) + 1

    def before(self, match: Any) -> str:
        """The 60 characters, at most, that lead up to the match on its line."""
        return self.content[max(0, match.start() - 60) : match.start()].rpartition("\n")[2]
