"""Lesion-wise detection, and the overlap of all lesions, as the WMH challenge scores them."""

import numpy as np
from scipy import ndimage

from calipers.metrics.overlap import dice


def _share_touched(objects: np.ndarray, other: np.ndarray) -> float:
    labels, count = ndimage.label(objects, np.ones((3,) * objects.ndim))
    return np.count_nonzero(np.unique(labels[other])) / count if count else 1.0


def lesion_detection(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """A 26-connected lesion is found if any voxel of it overlaps. With none to find, the share is 1."""
    recall, precision = _share_touched(truth, predicted), _share_touched(predicted, truth)
    f1 = 2 * recall * precision / (recall + precision) if recall + precision else 0.0
    overlap = dice(predicted, truth)
    return {"lesion_recall": recall, "lesion_precision": precision, "lesion_f1": f1, "lesion_dice": overlap}
