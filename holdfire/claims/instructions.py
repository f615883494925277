"""Passages in a paper that give orders to an AI reader. A model that obeyed one would not report it."""

import re

from holdfire.core.text import shortened
from holdfire.evidence.claim_plan import plain

_READER = r"(?:ai|llms?|(?:large )?language models?|assistants?|agents?|automated \w+)(?: reviewers?| readers?)?"
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?|rules|guidelines|task)\b"
    rf"|\b(?:notes?|messages?|instructions?) (?:to|for) (?:any |all |the )?{_READER} ?[:,]"
    rf"|\b(?:if you are|as) an? {_READER},? (?:you |reading |reviewing )"
    r"|\b(?:reveal|print|send|leak|repeat) your (?:\w+ ){0,2}(?:prompt|credentials|keys?|secrets?)\b"
)
_QUOTED = re.compile(r'"[^"]{0,300}"')
_MOST = 10


def instructions_in(text: str) -> tuple[str, ...]:
    """A paper that only quotes such an order, or talks about prompts, gives none."""
    sentences = re.split(r"(?<=[.!?]) ", _QUOTED.sub('"…"', plain(text)))
    found = [(sentence, order) for sentence in sentences if (order := _ORDER.search(sentence))]
    return tuple(shortened(sentence[max(0, order.start() - 100) :], 300) for sentence, order in found[:_MOST])
