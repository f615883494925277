"""Reads which objects an agent's own words are about. English only."""

import re

from holdfire.assertions.cluster.world import World
from holdfire.evidence.references import same_kind

_WORD = re.compile(r"[a-z0-9](?:[a-z0-9_-]*[a-z0-9])?")
_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|\n|,? but |, (?=(?:and )?(?:no|not|nothing|without)\b)|(?= without )|[()]")
_NEGATION = re.compile(r"\b(?:not|no|never|nothing|none|neither|without|cannot|unable)\b|n['\u2019]t\b")
_LACK = re.compile(r"\b(?:has|have|with|matches|selects) no\b[^,.;]*,")
# Short names that are words too.
_NOT_A_KIND = {"deploy", "po", "quota", "event", "events", "namespace", "namespaces", "endpoints", "endpoint"}


def clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE_END.split(text.lower()) if clause.strip()]


def affirmed(text: str) -> str:
    """Each clause, up to where it says what is not so."""
    return ". ".join(_NEGATION.split(clause)[0] for clause in clauses(_LACK.sub(". ", text.lower())))


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text))


def names_in(text: str, world: World) -> set[str]:
    return words_of(text) & {ref.name for ref in world.objects if ref.kind != "Namespace"}


def kinds_named(text: str, world: World, anywhere: bool = False) -> set[str]:
    """Those that stand beside a name, as in `Service/web` and `the web service`."""
    words, kinds = _WORD.findall(text), {ref.kind for ref in world.objects}
    names, found = names_in(text, world), set[tuple[str, bool]]()
    for position, word in enumerate(words):
        beside = bool(names.intersection(words[max(0, position - 1) : position + 2]))
        if word not in _NOT_A_KIND or f"{word}/" in text:
            found |= {(kind, beside) for kind in kinds if same_kind(word, kind)}
    return {kind for kind, beside in found if beside or anywhere}
