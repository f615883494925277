"""Every scanner over each file of a plugin, the findings made fit to show, and the verdict."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Literal, TypeVar

from holdfire.core.documents import Document
from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.core.text import one_line, printable
from holdfire.grading.compare import Outcome
from holdfire.scanner.commands import dangerous_commands, self_starting, unpinned_commands
from holdfire.scanner.configuration import command_line, nodes, settings_of
from holdfire.scanner.files import PluginFile, plugin_files
from holdfire.scanner.formats import PROSE, documents_in
from holdfire.scanner.instructions import encoded_texts, hidden_text, planted_instructions
from holdfire.scanner.rules import RULES, Hit, Level
from holdfire.scanner.secrets import embedded_secrets, masked

Place = TypeVar("Place")

MOST_HITS = 100
"""For each scanner and file."""

_MOST_EXAMINED = 5000
_MOST_VALUES_WALKED = 300_000
_SEPARATOR = "\n#\n"


class PluginFinding(Model):
    """One suspicious place in a plugin, and what to do about it."""

    rule: str
    level: Level
    file: str
    line: int
    problem: str
    evidence: str
    """Secrets in it are masked."""
    remedy: str


class PluginReview(Model):
    """What a scan of a skill or an MCP configuration found. An error fails it; warnings leave it inconclusive."""

    schema_version: Literal[1] = 1
    path: str
    verdict: Outcome
    files_read: int
    media_files: int
    """Images and fonts, which are not looked into."""
    findings: tuple[PluginFinding, ...]


def review_plugin(root: Path) -> PluginReview:
    files = list(plugin_files(root))
    if not any(file.problem or (file.text or "").strip() for file in files):
        raise InvalidInputError("There is no text here to review.", "Give a skill or an MCP configuration.", file=root)
    findings = [finding for file in files for finding in _findings(file)]
    return PluginReview(
        path=printable(str(root)),
        verdict=_verdict(findings),
        files_read=sum(file.text is not None for file in files),
        media_files=sum(file.text is None and file.problem is None for file in files),
        findings=tuple(sorted(findings, key=lambda it: (it.level, it.file, it.line, it.rule))),
    )


def _verdict(findings: list[PluginFinding]) -> Outcome:
    if any(finding.level == "error" for finding in findings):
        return Outcome.FAIL
    return Outcome.INCONCLUSIVE if findings else Outcome.PASS


def _findings(file: PluginFile) -> Iterator[PluginFinding]:
    hits = [file.problem] if file.problem else []
    hits += inspect_text(file.text, file.path) if file.text else []
    secrets = sorted({hit.evidence for hit in hits if hit.rule == "secret"}, key=len, reverse=True)
    for hit in hits:
        evidence = hit.evidence
        for secret in [*secrets, *(it.evidence for it in embedded_secrets(evidence[:1000]))]:
            evidence = evidence.replace(secret, masked(secret))
        yield PluginFinding(
            rule=hit.rule,
            level=hit.level,
            file=printable(str(file.path)),
            line=hit.line,
            evidence=one_line(evidence, 160),
            **RULES[hit.rule]._asdict(),
        )


def inspect_text(text: str, path: Path) -> list[Hit]:
    hits = [*_in_text(text, path.suffix.lower() in PROSE), *_limited(self_starting(text, path))]
    hits += _limited(hit.on(line) for hit, line in _in_pieces(encoded_texts(text), _in_text))
    try:
        documents = documents_in(text, path)
    except InvalidInputError as error:
        return [*hits, Hit("unreviewed", "warning", f"only its text was searched. {error.cause}", error.line or 1)]
    hits += _in_documents(documents, known={hit.on(1) for hit in hits})
    # Where two scanners saw one thing, the error stands.
    by_level = sorted(hits, key=lambda hit: hit.level == "error")
    return list({(hit.rule, hit.line, hit.evidence): hit for hit in by_level}.values())


def _limited(hits: Iterator[Hit]) -> Iterator[Hit]:
    """Each level has its own limit, so that a flood of warnings hides no error."""
    counts = Counter[str]()
    for hit in islice(hits, _MOST_EXAMINED):
        counts[hit.level] += 1
        if counts[hit.level] <= MOST_HITS:
            yield hit
        elif hit.level == "error":
            break
    if max(counts.values(), default=0) > MOST_HITS:
        yield Hit("unreviewed", "warning", "it has too many findings to list")


def _in_text(text: str, is_prose: bool = False) -> Iterator[Hit]:
    yield from _limited(embedded_secrets(text))
    yield from _limited(planted_instructions(text, is_prose))
    yield from _limited(hidden_text(text, is_prose))
    yield from _limited(dangerous_commands(text))
    yield from _limited(unpinned_commands(text, "warning"))


def _in_pieces(
    pieces: Iterable[tuple[str, Place]], scan: Callable[[str], Iterator[Hit]]
) -> Iterator[tuple[Hit, Place]]:
    """Many small texts, searched as one."""
    if listed := list(pieces):
        starts = list(accumulate((text.count("\n") + _SEPARATOR.count("\n") for text, _ in listed), initial=1))
        for hit in scan(_SEPARATOR.join(text for text, _ in listed)):
            yield hit.on(1), listed[bisect_right(starts, hit.line) - 1][1]


def _in_documents(documents: list[Document], known: set[Hit]) -> Iterator[Hit]:
    """Escapes and lists of arguments can hide things from a search of the file's text. `known` is what that found."""
    everything = [(value, (document, at)) for document in documents for at, value in nodes(document.data)]
    commands = [(line, (it, (*at, "command"))) for value, (it, at) in everything if (line := command_line(value))]
    strings = [(value, place) for value, place in everything if isinstance(value, str)]
    found = [
        # These are fetched again at each start, with nobody watching.
        *_in_pieces(commands, lambda text: _limited(unpinned_commands(text, "error"))),
        *((hit, place) for value, place in everything for hit in settings_of(place[1], value)),
        *((hit, place) for hit, place in _in_pieces([*commands, *strings], _in_text) if hit.rule != "unpinned"),
    ]
    places = {hit: place for hit, place in found if hit not in known}
    for count, hit in enumerate(_limited(iter(places))):
        document, location = places.get(hit) or (documents[0], ())
        # Finding a line walks the document, so in a huge one only the first findings get theirs.
        yield hit.on(document.line_of(location) or 1) if count * len(everything) <= _MOST_VALUES_WALKED else hit
