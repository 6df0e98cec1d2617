import numpy as np
import pytest
from scipy import stats

from calipers.metrics.intervals import estimate_figures, interval_figures, interval_score
from calipers.metrics.resampling import GroupBootstrap, clopper_pearson


def test_interval_score():
    assert interval_score(np.full(3, 2), np.full(3, 5), np.array([1, 3, 8]), 0.9) == pytest.approx([23, 3, 63])


def test_table_1s_columns():
    estimate, truth, bootstrap = np.array([1.0, 4, 9, 6]), np.array([2.0, 4, 6, 10]), GroupBootstrap(np.arange(4))
    figures = estimate_figures(estimate, truth, bootstrap)
    figures |= interval_figures("raw", estimate - 1, estimate + 1, truth, 0.9, bootstrap)
    expected = {"mean_estimate": 5, "mae": 2, "mae_sd": 2.5**0.5, "correlation": stats.pearsonr(estimate, truth)[0]}
    expected |= {"covered_raw": 2, "coverage_raw": 0.5, "width_raw": 2, "score_raw": 2 + 20 * 5 / 4}
    assert {key: figures[key] for key in expected} == pytest.approx(expected)


def test_the_exact_interval_is_scipys():
    for hits in (0, 26, 28):
        assert clopper_pearson(hits, 28) == pytest.approx(tuple(stats.binomtest(hits, 28).proportion_ci()))


def test_copies_within_a_group_add_no_certainty():
    values = np.random.default_rng(0).normal(size=100)
    bootstrap = GroupBootstrap(np.arange(100).repeat(30))
    figures = bootstrap.summarise("x", bootstrap.mean(values.repeat(30)))
    assert figures["x_high"] - figures["x_low"] == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)


@pytest.mark.parametrize(("groups", "low"), [(np.arange(28) // 4, 0.025 ** (1 / 28)), (np.zeros(28), 0)])
def test_full_coverage_does_not_claim_certainty(groups, low):
    assert GroupBootstrap(groups).summarise_share("x", np.ones(28, bool))["x_low"] == pytest.approx(low)
