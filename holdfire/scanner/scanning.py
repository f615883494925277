"""Searching a stranger's text in linear time."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

import re2


@cache
def compiled(pattern: str) -> Any:
    return re2.compile(pattern)


class Text:
    def __init__(self, content: str) -> None:
        self.content = content

    @cached_property
    def _line_ends(self) -> list[int]:
        return list(accumulate(len(line) + 1 for line in self.content.split("\n")))

    def line_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset + 1) + 1

    def find(self, pattern: str) -> Iterator[tuple[Any, int]]:
        """Each match, and the line on which it starts."""
        for match in compiled(pattern).finditer(self.content):
            yield match, self.line_at(match.start())

    def before(self, match: Any, length: int = 60) -> str:
        """What leads up to the match on its line."""
        return self.content[max(0, match.start() - length) : match.start()].rpartition("\n")[2]
