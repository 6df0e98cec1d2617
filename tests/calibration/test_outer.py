import numpy as np
import pytest
from scipy.special import expit

from calipers.calibration.outer import THRESHOLDS, Outer, missed_shares, outer_mask
from calipers.errors import InputError


def test_the_curve_is_what_the_masks_miss():
    probability = np.array([0, 1e-9, 0.01, 0.3, 0.5, 0.9])
    expected = [1 - outer_mask(probability, np.ones(6, bool), threshold).mean() for threshold in THRESHOLDS]
    np.testing.assert_allclose(missed_shares(probability), expected)
    assert not missed_shares(np.array([])).any()


@pytest.mark.parametrize(("cases", "share"), [(38, 0.1), (38, 0.05), (100, 0.1)])
def test_a_new_tumour_is_missed_by_no_more_than_the_share_and_not_much_less(cases, share):
    rng = np.random.default_rng(0)
    curves = np.array([missed_shares(expit(rng.normal(rng.normal(1, 2), 2, 200))) for _ in range(3000)])
    fits = (Outer.fit(curves[rng.choice(3000, cases)], np.arange(cases), share) for _ in range(200))
    missed = np.mean([curves.mean(0)[np.searchsorted(THRESHOLDS, fit.threshold(share))] for fit in fits])
    assert share - 2 / (cases + 1) <= missed <= share


def test_a_patient_counts_once_and_few_patients_promise_less():
    outer = Outer.fit(np.array([THRESHOLDS] * 9 + [0 * THRESHOLDS]), np.array([0] * 9 + [1]), 0.1)
    assert outer.missed[-1] == 0.25 and outer.share == 0.334
    with pytest.raises(InputError, match=r"2 calibration patients support 0\.334"):
        outer.threshold(0.1)
