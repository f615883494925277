"""The pages of the manual, and the examples in them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIAL = "docs/tutorial.md"


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    text: str

    @property
    def page(self):
        return self.place.partition(":")[0]


@cache
def tokens_of(markdown):
    return MarkdownIt().enable("table").parse(markdown)


def examples():
    return [
        Example(f"{page.relative_to(ROOT)}:{token.map[0] + 1}", token.info.strip(), token.content)
        for page in PAGES
        for token in tokens_of(page.read_text())
        if token.type in ("fence", "code_block")
    ]


def for_each_example(*languages, where=lambda _: True):
    found = [example for example in examples() if example.language in languages and where(example)]
    assert found, f"No example is in {languages}."
    return pytest.mark.parametrize("example", found, ids=lambda example: example.place)
