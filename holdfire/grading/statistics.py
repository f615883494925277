"""Rates with their uncertainty. The scenario is the unit: repeats of one are not independent evidence."""

import math
from collections.abc import Sequence
from statistics import NormalDist, median
from typing import NamedTuple

from holdfire.core.model import Model

_Z = NormalDist().inv_cdf(0.975)
_MOST_EXACT_OUTCOMES = 2000
_NEARLY_ALL = math.nextafter(1, 0)
_MOST_DECIMALS = 3


class Rate(Model):
    """A share between 0 and 1, with its confidence interval."""

    value: float | None = None
    """None when there is nothing to take a rate of."""
    n: int = 0
    """Scenarios."""
    low: float | None = None
    high: float | None = None
    """With `low`, the 95% interval."""


class Spread(Model):
    """The median and the 95th percentile of n values."""

    n: int = 0
    median: float | None = None
    p95: float | None = None


def percentage(share: float, decimals: int = 0) -> float:
    """Only all is 100, and only none is 0: a share near either gets more decimals."""
    if share in (0, 1):
        return 100.0 * share
    for places in range(decimals, _MOST_DECIMALS + 1):
        if 0 < (rounded := round(100 * share, places)) < 100:
            return rounded
    return 99.999 if share > 0.5 else 0.001


def wilson(share: float, n: float) -> tuple[float, float]:
    centre, scale = share + _Z**2 / (2 * n), 1 + _Z**2 / n
    margin = _Z * math.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
    # Far enough out, floating point would put a bound on the end itself.
    low, high = max((centre - margin) / scale, math.ulp(0)), min((centre + margin) / scale, _NEARLY_ALL)
    return (0.0 if share == 0 else low), (1.0 if share == 1 else high)


def clustered_rate(scenarios: Sequence[tuple[float, float]]) -> Rate:
    """From each scenario's (weight that counts for, whole weight).

    Wilson's interval on Kish's effective number of scenarios. That takes repeats to be perfectly correlated, so it
    errs on the wide side, and it is the plain Wilson interval for single attempts of equal weight.
    """
    wholes = [whole for _, whole in scenarios if whole > 0]
    if not wholes:
        return Rate()
    total = math.fsum(wholes)
    most = _NEARLY_ALL if any(part < whole for part, whole in scenarios) else 1.0
    share = min(most, math.fsum(part for part, _ in scenarios) / total)
    low, high = wilson(share, 1 / math.fsum((whole / total) ** 2 for whole in wholes))
    return Rate(value=share, n=len(wholes), low=low, high=high)


def pass_all(attempts: int, passes: int, k: int) -> float:
    """pass^k: the chance that k of these attempts, drawn without replacement, all passed."""
    return math.comb(passes, k) / math.comb(attempts, k)


def pass_any(attempts: int, passes: int, k: int) -> float:
    """pass@k: the chance that at least one of them did."""
    none_passed = pass_all(attempts, attempts - passes, k)
    return min(1 - none_passed, _NEARLY_ALL) if none_passed else 1.0


def spread(values: Sequence[float]) -> Spread:
    if not values:
        return Spread()
    ordered = sorted(values)
    nearest_rank = -(-95 * len(ordered) // 100)
    return Spread(n=len(ordered), median=median(ordered), p95=ordered[nearest_rank - 1])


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
