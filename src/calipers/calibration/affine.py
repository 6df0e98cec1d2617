"""The counting paper's calibration: each half-width h becomes scale x h + offset."""

import numpy as np

from calipers.calibration.raw import items_needed

# A fitted bound lies exactly on some truth; rounding must not push that truth outside.
SLACK = 1e-6
_MOST_CANDIDATES = 2000


def bounds(
    estimate: np.ndarray, half_widths: np.ndarray, scale: float = 1, offset: float | np.ndarray = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Lower bounds stop at 0. An infinite half-width, the open side of a one-sided interval, stays so."""
    is_open = np.isinf(half_widths)
    closed = np.where(is_open, 0, half_widths)
    offsets = np.asarray(offset)[..., None]
    widened = scale * closed + offsets
    below, above = np.unstack(np.where(is_open, np.inf, widened), axis=-1)
    return np.maximum(estimate - below, 0), estimate + above


def facing_truth(estimate: np.ndarray, half_widths: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The half-width on the side where the truth lies."""
    below, above = half_widths[..., 0], half_widths[..., 1]
    return np.where(truth < estimate, below, above)


def fit_affine(
    estimate: np.ndarray, half_widths: np.ndarray, truth: np.ndarray, confidence: float
) -> tuple[float, float]:
    """The scale and offset, both at least 0, of the narrowest intervals that reach the coverage."""
    error = np.abs(truth - estimate)
    facing = facing_truth(estimate, half_widths, truth)
    closed = np.isfinite(facing)
    error, facing = np.where(closed, error, 0), np.where(closed, facing, 0)
    needed = items_needed(len(error), confidence)

    def solve(scale: float) -> tuple[float, float, float]:
        offset = max(float(np.partition(error - scale * facing, needed - 1)[needed - 1]), 0)
        lower, upper = bounds(estimate, half_widths, scale, offset)
        return float((np.where(np.isfinite(upper), upper, estimate) - lower).mean()), scale, offset

    _, scale, offset = min(solve(float(scale)) for scale in _candidate_scales(facing, error))
    return scale * (1 + SLACK), offset + SLACK * (1 + offset)


def _candidate_scales(half_width: np.ndarray, error: np.ndarray) -> np.ndarray:
    """The best line passes through two of the points (half-width, error), or one and the origin, or is flat.

    Past a few dozen points, an even sample of those slopes stands in for them all.
    """
    points = np.unique(np.column_stack([np.append(half_width, 0), np.append(error, 0)]), axis=0)
    points = points[:: len(points) // _MOST_CANDIDATES + 1]
    first, second = np.triu_indices(len(points), k=1)
    starts, ends = points[first], points[second]
    run, rise = (ends - starts).T
    usable = (run > SLACK) & (rise > 0)
    slopes = np.unique(np.append(rise[usable] / run[usable], 0))
    return slopes[:: len(slopes) // _MOST_CANDIDATES + 1]
