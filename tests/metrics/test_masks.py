import numpy as np
import pytest
from sklearn.metrics import brier_score_loss

from calipers.metrics.detection import lesion_detection
from calipers.metrics.overlap import dice, hd95_mm, iou, slice_totals
from calipers.metrics.qu_brats import qu_brats
from calipers.metrics.reliability import boundary_band, brier_score, calibration_error, reliability_bins


def mask(text):
    return np.array([character == "#" for character in text])


@pytest.mark.parametrize(
    ("predicted", "truth", "expected"),
    [("###.", ".##.", (0.8, 2 / 3)), ("....", "....", (1, 1)), ("#...", "....", (0, 0)), ("....", "##..", (0, 0))],
)
def test_dice_and_iou(predicted, truth, expected):
    assert (dice(mask(predicted), mask(truth)), iou(mask(predicted), mask(truth))) == pytest.approx(expected)


def test_slices_without_tumour_are_counted_apart():
    predicted, truth = (np.stack([mask(row)[None] for row in rows.split()]) for rows in ("## .. #. ..", "#. #. .. .."))
    assert slice_totals(predicted, truth) == pytest.approx(
        {"tumour_slices": 2, "slice_f1_sum": 2 / 3, "slice_iou_sum": 1 / 2, "empty_slices": 2, "false_slices": 1}
    )


def test_hd95_between_parallel_plates_and_for_empty_masks():
    first, second, empty = np.zeros((3, 8, 6, 6), bool)
    first[1], second[4] = True, True
    spacing = np.array([2.5, 1, 1])
    assert hd95_mm(first, second, spacing) == pytest.approx(7.5)
    assert [hd95_mm(*pair, spacing) for pair in ((empty, empty), (first, empty), (empty, first))] == [0, np.inf, np.inf]


@pytest.mark.parametrize(
    ("predicted", "truth", "expected"),
    [
        ("###...#.#.#", "#.#.#......", (2 / 3, 1 / 4, 4 / 11, 4 / 9)),
        ("...", "...", (1, 1, 1, 1)),
        ("...", ".#.", (0, 1, 0, 0)),
        ("#..", "..#", (0, 0, 0, 0)),
    ],
)
def test_lesion_recall_precision_f1_and_dice(predicted, truth, expected):
    assert tuple(lesion_detection(mask(predicted), mask(truth)).values()) == pytest.approx(expected)


def test_calibration_error_and_brier_score():
    probability, truth = np.array([0.25, 0.25, 0.25, 0.25, 0.9, 1.0]), mask("#...#.")
    bins = reliability_bins(probability, truth)
    assert calibration_error(bins) == pytest.approx(2 / 6 * 0.45)
    assert brier_score(bins) == pytest.approx(brier_score_loss(truth, probability))
    assert np.isnan(calibration_error(reliability_bins(np.zeros(0), np.zeros(0, bool))))


def test_the_band_reaches_5_mm_to_either_side():
    band = boundary_band(mask(".....######....."), np.array([2.0]))
    assert band.tolist() == mask("...####..####...").tolist()
    assert not boundary_band(mask("...."), np.array([1.0])).any()


def test_qu_brats_areas():
    # Two true positives, a false positive and two true negatives. Those at 50 are dropped below threshold 50.
    predicted, truth = mask("###.."), mask("##...")
    below = (19 + 0.5) / 40
    areas = qu_brats(predicted, truth, np.array([0, 50, 50, 0, 50.0]))
    expected = {"dice": below + (1 - below) * 0.8, "ftp": below / 2, "ftn": below / 2}
    assert areas == pytest.approx(expected | {"score": (expected["dice"] + 2 - below) / 3})
    assert qu_brats(predicted, truth, np.zeros(5)) == pytest.approx({"dice": 0.8, "ftp": 0, "ftn": 0, "score": 2.8 / 3})
    assert qu_brats(mask(".."), mask(".."), np.zeros(2))["score"] == pytest.approx(1)
