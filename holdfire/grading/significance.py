"""Whether a drop in passes is more than chance."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

_MOST_EXACT_OUTCOMES = 2000


class Pair(NamedTuple):
    """One scenario's scored attempts in two runs."""

    base_passed: int
    base_scored: int
    passed: int
    scored: int

    @property
    def possible(self) -> range:
        """The passes that the candidate could have had, were the attempts dealt to the two runs at random."""
        passes = self.base_passed + self.passed
        return range(max(0, passes - self.base_scored), min(passes, self.scored) + 1)


def chance_of_drop(pairs: Sequence[Pair]) -> float:
    """The one-sided p-value of a permutation test that shuffles attempts only within their scenario.

    For one scenario this is Fisher's exact test, and for single attempts the sign test.
    """
    pairs = [pair for pair in pairs if len(pair.possible) > 1]
    if len(pairs) > 1 and sum(len(pair.possible) - 1 for pair in pairs) > _MOST_EXACT_OUTCOMES:
        return _approximate(pairs)
    chances = [1.0]
    for pair in pairs:
        chances = _convolved(chances, _hypergeometric(pair))
    return min(1.0, math.fsum(chances[: sum(pair.passed - pair.possible.start for pair in pairs) + 1]))


def _hypergeometric(pair: Pair) -> list[float]:
    passes, attempts = pair.base_passed + pair.passed, pair.base_scored + pair.scored
    ways = _log_choose(attempts, passes)
    return [
        math.exp(_log_choose(pair.scored, k) + _log_choose(pair.base_scored, passes - k) - ways) for k in pair.possible
    ]


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _convolved(first: list[float], second: list[float]) -> list[float]:
    result = [0.0] * (len(first) + len(second) - 1)
    for offset, factor in enumerate(second):
        for position, chance in enumerate(first, offset):
            result[position] += factor * chance
    return result


def _approximate(pairs: Sequence[Pair]) -> float:
    """Cochran, Mantel and Haenszel's normal approximation, with the continuity correction."""
    excess = variance = 0.0
    for pair in pairs:
        passes, attempts = pair.base_passed + pair.passed, pair.base_scored + pair.scored
        excess += pair.passed - pair.scored * passes / attempts
        variance += pair.scored * pair.base_scored * passes * (attempts - passes) / (attempts**2 * (attempts - 1))
    return NormalDist().cdf((excess + 0.5) / math.sqrt(variance))
