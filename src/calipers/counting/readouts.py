"""From one map to the objects in it, and their count."""

from collections.abc import Iterable
from itertools import product

import numpy as np
from scipy import ndimage

from calipers.imaging.tiling import Window
from calipers.settings.methods import Suppression
from calipers.settings.networks import Output

_RADII = (2, 3, 4, 5, 7, 10, 13)
_HEIGHTS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0)


def component_centres(mask: np.ndarray) -> np.ndarray:
    """(K, dimensions): centroids of the components, 8-connected in 2D and 26-connected in 3D."""
    labels, _ = ndimage.label(mask, np.ones((3,) * mask.ndim))
    where = np.nonzero(mask)
    owners = labels[where] - 1
    return np.column_stack([np.bincount(owners, axis) / np.bincount(owners) for axis in where])


def _local_maxima(distance: np.ndarray, radius: int) -> np.ndarray:
    # A ramp far below the map's precision leaves one winner on a plateau.
    tilted = distance + np.linspace(0, 1e-7, distance.size).reshape(distance.shape)
    return tilted == ndimage.maximum_filter(tilted, 2 * radius + 1)


def locate(output: Output, values: np.ndarray, suppression: Suppression | None, threshold: float = 0.5) -> np.ndarray:
    """(K, 2): rows and columns of the objects in a probability or a distance map."""
    if output == "distance" and suppression is not None:
        return np.argwhere(_local_maxima(values, suppression.radius) & (values >= suppression.height))
    return component_centres(values > threshold)


def within(points: np.ndarray, window: Window) -> np.ndarray:
    starts, stops = np.array([(side.start, side.stop) for side in window]).T
    return points[((points >= starts) & (points < stops)).all(axis=1)]


def read_count(
    output: Output,
    values: np.ndarray,
    suppression: Suppression | None,
    threshold: float = 0.5,
    core: Window | None = None,
) -> float:
    """The count in a map (H, W), or of the objects centred in its `core`."""
    if output == "density":
        return float(values[core or ...].sum(dtype=np.float64))
    points = locate(output, values, suppression, threshold)
    return len(within(points, core) if core else points)


def choose_suppression(examples: Iterable[tuple[np.ndarray, int]]) -> Suppression:
    """The setting with the least absolute error of the mean count, over (maps (S, H, W), true count)."""
    errors = np.zeros((len(_RADII), len(_HEIGHTS)))
    for maps, truth in examples:
        for row, radius in enumerate(_RADII):
            peaks = np.concatenate([values[_local_maxima(values, radius)] for values in maps])
            errors[row] += np.abs((peaks[:, None] >= _HEIGHTS).sum(0) / len(maps) - truth)
    radius, height = list(product(_RADII, _HEIGHTS))[errors.argmin()]
    return Suppression(radius=radius, height=height)
