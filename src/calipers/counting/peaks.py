"""The peaks of a distance or a centre map, and the choice of what counts as one."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.morphology import reconstruction

from calipers.imaging.tiling import Window, within
from calipers.settings.methods import PeakRule, Prominence, Suppression
from calipers.settings.networks import Output

_SHAPES: dict[Output, list[PeakRule]] = {
    "distance": [Suppression(radius=radius, height=0) for radius in (2, 3, 4, 5, 7, 10, 13)],
    # Depths of 0.125 to 0.2 count about as well, so a choice among them on a small set adds only noise.
    "centre": [Prominence(depth=0.16, height=0, edge=0.2)],
}
_HEIGHTS: dict[Output, Sequence[float]] = {
    "distance": (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0),
    "centre": np.linspace(0.2, 0.75, 23).round(3).tolist(),
}
PEAKED = tuple(_SHAPES)
# A sampler's thresholds of 0.1 to 0.9 move a peak's least height by this share of their distance from 0.5.
_HEIGHT_PER_THRESHOLD = 0.25


def find_peaks(values: np.ndarray, rule: PeakRule) -> np.ndarray:
    """(K, 2): rows and columns of the peaks of a map (H, W), whatever their height."""
    # A ramp far below the map's precision leaves one winner on a plateau.
    tilted = values + np.linspace(0, 1e-7, values.size).reshape(values.shape)
    if isinstance(rule, Suppression):
        return np.argwhere(tilted == ndimage.maximum_filter(tilted, 2 * rule.radius + 1))
    # The h-maxima: lower the map, and see which of its points no higher peak floods.
    lowered = tilted - rule.depth
    return np.argwhere(reconstruction(lowered, tilted) == lowered)


def heights_of(peaks: np.ndarray, values: np.ndarray, rule: PeakRule) -> np.ndarray:
    """As the rule judges them. Beyond an image's edge, and where it was padded, its map is exactly 0."""
    if isinstance(rule, Suppression):
        return values[*peaks.T]
    framed = np.pad(values, 1)
    on_edge = np.any([framed[*(peaks + step).T] == 0 for step in np.ndindex(3, 3)], axis=0)
    return values[*peaks.T] - rule.edge * on_edge


def least_height(rule: PeakRule, threshold: float) -> float:
    return rule.height + _HEIGHT_PER_THRESHOLD * (threshold - 0.5)


def candidate_rules(output: Output) -> list[PeakRule]:
    return [shape.model_copy(update={"height": height}) for shape in _SHAPES[output] for height in _HEIGHTS[output]]


def candidate_counts(
    output: Output, maps: np.ndarray, thresholds: Sequence[float], core: Window | None = None
) -> np.ndarray:
    """The mean count in maps (S, H, W), or in their `core`, under each of `candidate_rules`."""
    counts = []
    for shape in _SHAPES[output]:
        heights = np.concatenate(
            [heights_of(within(find_peaks(values, shape), core), values, shape) for values in maps]
        )
        floors = np.add.outer(_HEIGHTS[output], [least_height(shape, threshold) for threshold in thresholds])
        counts.append((heights[:, None, None] >= floors).sum(0).mean(1) / len(maps))
    return np.concatenate(counts)
