"""Bring a scan's intensities, which have no fixed scale, to the network's."""

import numpy as np

from calipers.errors import InputError
from calipers.imaging.scans import Scan

# z-scores from -4 to 8 fill the range 0 to 255: lesions lie in the bright tail.
_LOWEST_Z, _HIGHEST_Z = -4, 8
LEVELS_PER_SD = 255 / (_HIGHEST_Z - _LOWEST_Z)
_QUARTILES_PER_SD = 0.9  # In a usual FLAIR, so that both spreads give about the same levels
MEDIAN_LEVEL = -_LOWEST_Z * LEVELS_PER_SD


def above_background(scan: Scan) -> np.ndarray:
    """Voxels less the background, which is the value at the corners. NaN is background too."""
    voxels = scan.voxels
    finite = np.isfinite(voxels)
    corners = voxels[np.ix_(*[[0, -1]] * 3)]
    if np.isfinite(corners).any():
        background = np.median(corners[np.isfinite(corners)])
    else:
        background = voxels.min(where=finite, initial=0)
    shifted = np.where(finite, voxels - background, np.float32(0))
    if not shifted.any():
        raise InputError(f"{scan.name}: every voxel has the same value; give a scan that shows a brain")
    return shifted


def standardise(scan: Scan, spread: str = "sd") -> np.ndarray:
    """z-scores within the head, as uint8. The background, and only that, is 0.

    A large, bright tumour raises the sd, and so dims itself. It hardly moves the spread of the quartiles.
    """
    shifted = above_background(scan)
    head = shifted != 0
    values = shifted[head]
    # Where the background is noise and not a constant, it must stay out of the statistics.
    floor, bright = np.percentile(values, [0.1, 99])
    floor = min(floor, 0)
    tissue = values[values >= floor + 0.1 * (bright - floor)]
    if tissue.min() == tissue.max():
        raise InputError(f"{scan.name}: holds a single intensity, as a mask does; give the scan itself")
    first, median, third = np.quantile(tissue, [0.25, 0.5, 0.75]).astype(np.float32)
    sd = tissue.std(dtype=np.float64)
    z = (values - median) / (max((third - first) / _QUARTILES_PER_SD, sd / 4) if spread == "quartiles" else sd)
    levels = np.zeros(shifted.shape, np.uint8)
    levels[head] = np.rint((z - _LOWEST_Z) * LEVELS_PER_SD).clip(1, 255)
    return levels
