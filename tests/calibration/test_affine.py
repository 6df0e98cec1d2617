import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calipers.calibration.affine import bounds, fit_affine
from calipers.calibration.raw import fit_percentage, percentile_half_widths
from calipers.calibration.scaling import Scaling


def simulate(size, seed):
    rng = np.random.default_rng(seed)
    estimate, half_widths = rng.uniform(0, 50, size), rng.uniform(0, 2, (size, 2)) * (rng.random((size, 1)) > 0.2)
    return estimate, half_widths, np.maximum(np.rint(estimate + rng.normal(0, 1 + 2 * half_widths.sum(1))), 0)


def coverage_and_width(estimate, half_widths, truth, *affine):
    lower, upper = bounds(estimate, half_widths, *affine)
    return ((lower <= truth) & (truth <= upper)).mean(), (upper - lower).mean()


@given(st.integers(1, 40), st.integers(0, 99), st.sampled_from([0.5, 0.8, 0.9]))
def test_it_reaches_the_coverage_and_no_point_of_a_grid_is_narrower(size, seed, confidence):
    items = simulate(size, seed)
    fitted = fit_affine(*items, confidence)
    coverage, width = coverage_and_width(*items, *fitted)
    assert coverage >= confidence and min(fitted) >= 0
    grid = [coverage_and_width(*items, a, b) for a in np.linspace(0, 10, 15) for b in np.linspace(0, 15, 15)]
    assert width <= min((w for c, w in grid if c >= confidence), default=np.inf) + 1e-3


def test_new_items_are_covered_when_there_are_many_to_fit_on():
    fitted = fit_affine(*simulate(1000, 0), 0.9)
    assert coverage_and_width(*simulate(20_000, 1), *fitted)[0] == pytest.approx(0.9, abs=0.02)


def test_an_exact_affine_relation_is_found():
    half = np.arange(1.0, 6)
    fitted = fit_affine(np.full(5, 100.0), np.c_[half, half], 100 + (2 * half + 3) * [1, -1, 1, -1, 1], 0.9)
    assert fitted == pytest.approx((2, 3), abs=1e-4)


def test_an_open_side_covers_all_that_lies_on_it():
    estimate, half_widths = np.full(4, 10.0), np.tile([np.inf, 0], (4, 1))
    lower, upper = bounds(estimate, half_widths, *fit_affine(estimate, half_widths, np.array([0, 1, 12, 30]), 0.75))
    assert lower.tolist() == [0] * 4 and upper == pytest.approx([12] * 4, abs=1e-4)


def test_percentiles_and_the_percentage():
    np.testing.assert_allclose(percentile_half_widths(np.arange(101.0), 0.9), [45, 45])
    assert fit_percentage(np.full(4, 10.0), np.array([11, 8, 13, 30]), 0.75) == pytest.approx(0.3)
    assert fit_percentage(np.array([0.0, 10]), np.array([5, 12]), 0.9) == pytest.approx(0.2)


def test_the_offset_grows_with_a_larger_image_and_never_shrinks():
    scaling = Scaling(extent="whole", confidence=0.9, raw_scale=1, scale=2, offset=3, size=100, groups=4)
    _, upper = scaling.affine_bounds(np.full(3, 50.0), np.ones((3, 2)), np.array([10, 100, 400]))
    assert upper.tolist() == [55, 55, 64]
