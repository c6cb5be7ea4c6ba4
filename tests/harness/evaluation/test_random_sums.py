"""Paired tests and intervals that take no random draws, against those that do or that count."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats

from harness.evaluation.significance import SeedSpread, against_best, paired_p_value
from harness.metrics.bootstrap import metric_interval
from harness.metrics.random_sums import SMALLEST_P, sign_flip_p_value
from harness.metrics.ratios import mean_ratio
from harness.metrics.registry import metric_named


@pytest.mark.parametrize(("wins", "losses"), [(3, 0), (5, 5), (40, 22), (2700, 2300), (1, 45)])
def test_wins_and_losses_give_the_sign_test_deep_into_its_tail(wins, losses):
    shares = np.repeat([0.2, -0.2, 0], [wins, losses, 7])
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert sign_flip_p_value(shares) == pytest.approx(expected, rel=1e-3)


def test_fifths_give_the_count_over_all_signs():
    shares = np.array([1, 1, 2, -1, 3, 5, -2, 1, 4, 1, -1, 2])
    sums = np.array(list(product([1, -1], repeat=12))) @ shares
    assert sign_flip_p_value(shares / 5) == pytest.approx(np.mean(np.abs(sums) >= 16))


def test_no_difference_and_a_plain_one_reach_the_two_ends():
    assert (sign_flip_p_value(np.zeros(9)), sign_flip_p_value(np.ones(99))) == (1, SMALLEST_P)


def test_one_outlier_does_not_round_the_other_documents_away():
    assert sign_flip_p_value(np.array([-1, *[0.001] * 6000])) < 1e-6


def test_two_perfect_precisions_are_equal_though_one_side_selects_more():
    assert paired_p_value((np.full((50, 2), 3.0), np.full((50, 2), 1.0))) == 1


@pytest.mark.parametrize("name", ["micro-F1", "UFET-F1"])
def test_a_metric_that_is_no_mean_agrees_with_drawn_swaps_and_resamples(name):
    rng, metric = np.random.default_rng(3), metric_named(name)
    gold = rng.integers(1, 8, 400)

    def summands(quality):
        correct = rng.binomial(gold, quality)
        selected = correct + rng.poisson(1, 400)
        return metric.summands({"correct": correct, "selected": selected, "gold": gold})

    one, other = summands(0.62), summands(0.6)
    moved = rng.integers(2, size=(8000, 400)) @ (other - one)
    gaps = metric.from_sums(one.sum(0) + moved) - metric.from_sums(other.sum(0) - moved)
    drawn = np.mean(abs(gaps) >= abs(metric.from_sums(one.sum(0)) - metric.from_sums(other.sum(0))))
    assert 0.02 < drawn < 0.9
    assert paired_p_value((one, other), metric.from_sums) == pytest.approx(drawn, abs=0.02)
    resampled = metric.from_sums(rng.multinomial(400, [1 / 400] * 400, 4000) @ one)
    expected = np.quantile(resampled, [0.025, 0.975])
    assert metric_interval(one, metric.from_sums) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(("right", "documents"), [(1, 20), (19, 20), (20, 20), (4100, 6000)])
def test_the_interval_of_a_share_is_the_binomials(right, documents):
    summands = np.column_stack([np.arange(documents) < right, np.ones(documents)])
    expected = stats.binom.ppf([0.025, 0.975], documents, right / documents) / documents
    assert metric_interval(summands, mean_ratio) == pytest.approx(expected)


def test_a_table_of_300_rows_tells_a_gap_of_six_errors_from_one_of_four():
    """The first step's level is 0.05 over 44,850 pairs, which is 4.9 standard errors."""

    def behind(errors):
        lost = np.repeat([1, -1], [200 + 10 * errors, 200 - 10 * errors])
        return np.column_stack([-lost, np.ones(400)])

    others = [behind(6), behind(4), *[behind(0)] * 297]
    verdicts = against_best(np.tile([0.0, 1], (400, 1)), others, [SeedSpread()] * 299)
    assert verdicts == ["lower", *["not separable"] * 298]


def test_a_mean_over_labels_reaches_levels_below_its_draws():
    right, wrong = (sparse.csr_array(np.tile([own, 1.0], (80, 2))) for own in (1, 0))
    assert paired_p_value((right, wrong)) < 1e-9
