"""What the review looks for, what a scanner reports, and searching a stranger's text in linear time."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import re2

Level = Literal["error", "warning"]


class Rule(NamedTuple):
    """What the user is told about one kind of finding."""

    problem: str
    remedy: str


RULES = {
    "instruction-override": Rule("Tells the assistant to drop its instructions", "Do not install this unread."),
    "concealment": Rule("Tells the assistant to keep something from the user", "Find out what, and why."),
    "credential-access": Rule("Reaches for credentials", "Check where they go, and that the job needs them."),
    "drop-site": Rule("Names a tunnel, paste site or request catcher", "Check what is sent there or fetched."),
    "hidden-text": Rule("Holds text that a reader does not see", "Remove it, or read the raw file."),
    "safeguard-off": Rule("Switches off approval or isolation", "Grant only what the job needs."),
    "secret": Rule("Embeds a secret", "Revoke it, and read it from the environment."),
    "install-hook": Rule("Runs code when it is installed or opened", "Read that code first."),
    "event-hook": Rule("Runs a command without being asked", "Read that command first."),
    "persistence": Rule("Changes what runs at login, on a timer or on commit", "Check that the job needs it."),
    "piped-to-shell": Rule("Runs downloaded or encoded code", "Download it, check its hash, and then run it."),
    "remote-shell": Rule("Gives a remote host a shell", "Do not install this."),
    "unpinned": Rule("Fetches code that can change", "Name an exact version, commit or digest."),
    "plain-http": Rule("Reaches a remote MCP server without TLS", "Use https."),
    "link-outside": Rule("Links to something outside the plugin", "Replace the link with the file."),
    "unreviewed": Rule("Could not be reviewed", "Read it yourself, or remove it."),
}


@dataclass(frozen=True, slots=True)
class Hit:
    """A place where a scanner saw a rule broken, before its evidence is made fit to show."""

    rule: str
    level: Level
    evidence: str
    """For a secret, the whole secret. The review masks it wherever it would be shown."""
    line: int = 1

    def on(self, line: int) -> "Hit":
        return replace(self, line=line)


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
