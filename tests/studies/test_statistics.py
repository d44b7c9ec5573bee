import numpy as np
import pytest

from simsched.studies.statistics import Means, Samples, Shares, runs_to_show, stands_out, t_quantile


def interval_of(hits, chances):
    shares = Shares(1)
    for hit in hits:
        shares.add(hit, chances)
    return [float(column[0]) for column in shares.estimate(exact=False)]


def test_t_quantiles_agree_with_the_printed_table():
    assert t_quantile(np.array([1, 4, 5, 10, 30, 120])) == pytest.approx(
        [12.706, 2.776, 2.571, 2.228, 2.042, 1.98], abs=2e-3
    )


def test_one_chance_a_run_gives_wilsons_interval():
    assert interval_of([1] * 81 + [0] * 182, 1) == pytest.approx([0.308, 0.2553, 0.3662], abs=1e-4)  # Newcombe 1998


def test_days_that_fail_together_count_as_one():
    assert interval_of([7] * 10 + [0] * 40, 7) == pytest.approx(interval_of([1] * 10 + [0] * 40, 1))


def test_73_clean_runs_prove_95_percent_however_long_they_are():
    assert runs_to_show(0.95) == 73
    assert interval_of([30] * 72, 30)[1] < 0.95 < interval_of([30] * 73, 30)[1]


@pytest.mark.parametrize("clustering", [0.3, 3, 1000])
def test_intervals_cover_the_truth_whether_or_not_days_cluster(clustering):
    chance, shares = np.random.default_rng(1), Shares(2000)
    for _ in range(60):
        shares.add(chance.binomial(7, chance.beta(0.1 * clustering, 0.9 * clustering, 2000)), 7)
    _, low, high = shares.estimate(exact=False)
    assert 0.94 <= np.mean((low <= 0.1) & (high >= 0.1)) <= 0.995


def test_a_mean_leaves_out_the_runs_that_lack_its_figure():
    means = Means(2)
    for values in ([1, np.nan], [2, 5], [3, np.nan]):
        means.add(values)
    value, low, _ = means.estimate(exact=False)
    assert (value.tolist(), low[0]) == ([2, 5], pytest.approx(2 - 4.3027 / 3**0.5))
    assert np.isnan(low[1])


def test_a_full_reservoir_stays_a_fair_sample():
    samples = Samples(2, 1000)
    for first in range(0, 50_000, 500):
        samples.add(np.array([1] + [0] * 500), np.array([first, *range(first, first + 500)], float))
    [[sampled, whole]] = samples.percentiles([0.5])
    assert (sampled, whole) == (pytest.approx(25_000, rel=0.1), 24_500)


def test_the_worst_of_many_days_stands_out_only_beyond_chance():
    assert not stands_out(np.array([2, 4, 1, 0, 1, 0, 1]), 30)
    assert stands_out(np.array([2, 20, 1, 0, 1, 0, 1]), 30)
    assert not stands_out(np.zeros(7, int), 30)
