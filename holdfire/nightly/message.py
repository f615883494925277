"""What a chat message about a night says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from holdfire.core.errors import HoldfireError
from holdfire.core.text import one_line, shortened
from holdfire.nightly import wording as words
from holdfire.nightly.account import Night
from holdfire.reports.links import link_to

_LONGEST_TEXT = 3500
_EVERYONE = re.compile(r"@(?=(all|channel|everyone|here)\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Message:
    subject: str
    body: str
    night: Night | None = None

    @classmethod
    def about(cls, night: Night) -> Self:
        page = link_to(words.night_folder(night.id) / "report.html")
        body = shortened("\n".join(map(_inert, _lines(night))), _LONGEST_TEXT)
        return cls(_inert(f"Holdfire nightly: {words.summary(night)}"), f"{body}\nReport: {page}", night)

    @classmethod
    def of_refusal(cls, error: HoldfireError) -> Self:
        return cls("Holdfire nightly could not start", _inert(str(error)))


def _lines(night: Night) -> Iterator[str]:
    yield from words.problem_lines(night)
    for agent in words.worst_first(night):
        if words.outcome(agent) not in ("REVIEW", "GO_CANDIDATE"):
            yield f"{agent.name}{f' ({agent.run.provenance})' if agent.run else ''}: {words.outcome(agent)}"
            yield from (f"- {line}" for line in words.findings(agent))
            if agent.export:
                yield f"- Evidence: {agent.export.location}"


def _inert(text: str) -> str:
    """Chat services read `<!channel>` and `@here` as calls for everyone, and `<…|…>` and `[…](…)` as links."""
    line = one_line(text, 600).replace("<", "\u2039").replace(">", "\u203a").replace("](", "] (")
    return _EVERYONE.sub("@ ", line)
