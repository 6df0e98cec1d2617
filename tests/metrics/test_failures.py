import numpy as np
import pandas as pd
import pytest
from scipy import stats

from calipers.metrics.failures import expected_dice, pairwise_dice, risk_coverage, spearman
from calipers.metrics.segmentation import overlap_figures, risk_curves


def test_expected_dice():
    probability = np.array([0.9, 0.6, 0.5])
    assert expected_dice(probability, probability > 0.5) == pytest.approx(2 * 1.5 / (2 + 2))
    assert expected_dice(np.zeros(3), np.zeros(3, bool)) == 1
    assert expected_dice(np.full(3, 0.1), np.zeros(3, bool)) == 0


def test_pairwise_dice():
    assert pairwise_dice(np.array([[4, 2, 0], [2, 2, 0], [0, 0, 0]])) == pytest.approx((2 / 3 + 0 + 0) / 3)
    assert pairwise_dice(np.zeros((2, 2))) == 1
    assert np.isnan(pairwise_dice(np.ones((1, 1))))


def test_spearman_is_scipys():
    first, second = np.random.default_rng(0).integers(6, size=(2, 20))
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)
    assert np.isnan(spearman(np.ones(20), second))


def test_risk_coverage_with_a_tie():
    risks = risk_coverage(np.array([1, 3, 1]), np.array([0.2, 0.9, 0.6]))
    assert risks == pytest.approx([0.1, (0.1 + 0.6) / 2, 1.3 / 3])


def test_a_high_uncertainty_means_less_trust():
    scores = {
        "doubt": [0.1, 0.2],
        "mean_uncertainty": [0.2, 0.1],
        "pairwise_dice": [0.9, 0.8],
        "expected_dice": [0.1, 0.2],
    }
    first_kept = risk_curves(pd.DataFrame({"dice": [0.5, 1], **scores})).iloc[0].to_dict()
    expected = {"mean_uncertainty": 0, "pairwise_dice": 0.5, "expected_dice": 0, "oracle": 0, "chance": 0.25}
    assert first_kept == {"coverage": 0.5, "doubt": 0.5, **expected}


def test_a_scan_with_no_hd95_is_counted_and_slices_are_pooled():
    slices = {
        "tumour_slices": [3, 1],
        "slice_f1_sum": [3, 0],
        "slice_iou_sum": [3, 0],
        "empty_slices": 2,
        "false_slices": 1,
    }
    figures = overlap_figures(
        pd.DataFrame({"group": ["a", "b"], "dice": [1, 0], "iou": [1, 0], "hd95_mm": [4, np.inf], **slices})
    )
    assert [figures[key] for key in ("dice", "slice_f1", "hd95_mm", "hd95_undefined")] == [0.5, 0.75, 4, 1]
