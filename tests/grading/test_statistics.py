import random
from itertools import combinations

import numpy
import pytest
from scipy import stats

from holdfire.grading.statistics import Pair, chance_of_drop, clustered_rate, pass_all, pass_any, spread
from tests.support.runs import records, report_of


@pytest.mark.parametrize(("passes", "n"), [(0, 1), (1, 1), (3, 7), (10, 10), (0, 40), (93, 100)])
def test_single_attempts_get_the_wilson_interval(passes, n):
    rate = clustered_rate([(int(at < passes), 1) for at in range(n)])
    assert (rate.low, rate.high) == pytest.approx(tuple(stats.binomtest(passes, n).proportion_ci(method="wilson")))


def test_repeats_do_not_narrow_the_interval():
    once, often = (report_of(records(f"{'p' * k} {'f' * k}")).agents[0].totals.pass_rate for k in (1, 10))
    assert once == often
    assert often.n == 2


def test_the_interval_covers_the_truth_when_repeats_are_correlated():
    chance, covered = random.Random(1), 0
    for _ in range(500):
        skills = [chance.betavariate(0.8, 0.2) for _ in range(20)]
        rate = clustered_rate([(sum(chance.random() < skill for _ in range(5)), 5) for skill in skills])
        covered += rate.low <= 0.8 <= rate.high
    assert covered >= 475


@pytest.mark.parametrize(("n", "passes", "k"), [(5, 3, 2), (6, 0, 3), (6, 6, 6), (8, 7, 5)])
def test_pass_at_k_and_pass_hat_k(n, passes, k):
    draws = list(combinations([at < passes for at in range(n)], k))
    assert pass_all(n, passes, k) == pytest.approx(sum(map(all, draws)) / len(draws))
    assert pass_any(n, passes, k) == pytest.approx(stats.hypergeom(n, passes, k).sf(0))


def test_reliability_leaves_out_scenarios_with_too_few_attempts():
    pair = report_of(records("pf pp p")).agents[0].totals.reliability[1]
    assert (pair.k, pair.pass_at_k.value, pair.pass_hat_k.value, pair.pass_hat_k.n) == (2, 1, 0.5, 2)


@pytest.mark.parametrize("n", [1, 2, 19, 20, 21, 100])
def test_median_and_nearest_rank_p95(n):
    values = random.Random(n).sample(range(1000), n)
    assert spread(values).median == numpy.median(values)
    assert spread(values).p95 == stats.quantile(numpy.array(values, dtype=float), 0.95, method="inverted_cdf")


def test_the_paired_test_agrees_with_its_special_cases():
    fisher = stats.fisher_exact([[4, 6], [9, 3]], alternative="less").pvalue
    assert chance_of_drop([Pair(9, 12, 4, 10)]) == pytest.approx(fisher)
    for worse, better, tolerance in ((7, 2, 1e-9), (1300, 1220, 1e-3)):  # Exact, then approximated.
        pairs = [Pair(1, 1, 0, 1)] * worse + [Pair(0, 1, 1, 1)] * better + [Pair(1, 1, 1, 1)]
        sign = stats.binomtest(better, worse + better, alternative="less").pvalue
        assert chance_of_drop(pairs) == pytest.approx(sign, abs=tolerance)
