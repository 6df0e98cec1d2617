"""The QU-BraTS challenge's score of an uncertainty map."""

import numpy as np

THRESHOLDS = np.linspace(0, 100, 41)


def qu_brats(predicted: np.ndarray, truth: np.ndarray, uncertainty: np.ndarray) -> dict[str, float]:
    """Areas under three curves as the voxels with an uncertainty above each threshold are dropped.

    Give the brain's voxels only, and an uncertainty from 0 to 100, which is rounded as the challenge's
    maps are. `dice` is that of the voxels kept; `ftp` and `ftn` are the shares of true positives and
    true negatives dropped; `score` is the mean of dice, 1 - ftp and 1 - ftn.
    """
    outcome = 2 * predicted.astype(np.intp) + truth
    counts = np.bincount(101 * outcome + np.rint(uncertainty).astype(np.intp), minlength=404).reshape(4, 101)
    true_negative, false_negative, false_positive, true_positive = counts.cumsum(1)[:, THRESHOLDS.astype(int)]
    sizes = 2 * true_positive + false_positive + false_negative
    curves = {
        "dice": np.where(sizes > 0, 2 * true_positive / np.maximum(sizes, 1), 1),
        "ftp": (true_positive[-1] - true_positive) / max(true_positive[-1], 1),
        "ftn": (true_negative[-1] - true_negative) / max(true_negative[-1], 1),
    }
    areas = {name: float(np.trapezoid(curve, THRESHOLDS / 100)) for name, curve in curves.items()}
    return areas | {"score": (areas["dice"] + 2 - areas["ftp"] - areas["ftn"]) / 3}
