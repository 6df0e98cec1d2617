"""From one map to the objects in it, and their count."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from calipers.counting.peaks import PEAKED, find_peaks, heights_of, least_height
from calipers.imaging.tiling import Window, within
from calipers.settings.methods import PeakRule
from calipers.settings.networks import Output


def component_centres(mask: np.ndarray) -> np.ndarray:
    """(K, dimensions): centroids of the components, 8-connected in 2D and 26-connected in 3D."""
    labels, _ = ndimage.label(mask, np.ones((3,) * mask.ndim))
    where = np.nonzero(mask)
    owners = labels[where] - 1
    return np.column_stack([np.bincount(owners, axis) / np.bincount(owners) for axis in where])


def locate(
    output: Output, values: np.ndarray, rule: PeakRule | None, thresholds: Sequence[float] = (0.5,)
) -> list[np.ndarray]:
    """For each threshold, the rows and columns (K, 2) of the objects in a map."""
    if output in PEAKED and rule is not None:
        peaks = find_peaks(values, rule)
        heights = heights_of(peaks, values, rule)
        return [peaks[heights >= least_height(rule, threshold)] for threshold in thresholds]
    return [component_centres(values > threshold) for threshold in thresholds]


def read_counts(
    output: Output,
    values: np.ndarray,
    rule: PeakRule | None,
    thresholds: Sequence[float] = (0.5,),
    core: Window | None = None,
) -> list[float]:
    """For each threshold, the count in a map (H, W), or of the objects centred in its `core`."""
    if output == "density":
        return [float(values[core or ...].sum(dtype=np.float64))] * len(thresholds)
    return [len(within(points, core)) for points in locate(output, values, rule, thresholds)]
