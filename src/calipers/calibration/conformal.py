"""Conformal intervals: the estimate +- q x its spread, where q is a quantile of held-out errors over their spreads."""

import math
from collections.abc import Sequence

import numpy as np

from calipers.calibration import affine

# A bound may lie exactly on a truth; rounding must not push that truth outside.
_SLACK = 1e-7


def scores_of(estimate: np.ndarray, spread: np.ndarray, half_widths: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """An error towards the open side of a one-sided interval, where its raw half-width is infinite, scores 0."""
    facing = affine.facing_truth(estimate, half_widths, truth)
    return np.where(np.isinf(facing), 0, np.abs(truth - estimate) / spread)


def quantile(groups: Sequence[Sequence[float]], confidence: float) -> float:
    """Each of G groups weighs 1 / (G + 1), shared among its scores, and the last 1 / (G + 1) lies at infinity.

    With one score in each, that is the kth smallest, k = ceil((G + 1) x confidence).
    """
    values = np.concatenate([*groups, [math.inf]])
    weights = np.concatenate([*(np.full(len(scores), 1 / len(scores)) for scores in groups), [1]])
    order = np.argsort(values)
    return float(values[order][np.searchsorted(weights[order].cumsum(), confidence * (len(groups) + 1) - _SLACK)])


def highest_confidence(groups: int) -> float:
    """G / (G + 1), rounded down to a tenth of a percent."""
    return 1000 * groups // (groups + 1) / 1000


def groups_needed(confidence: float) -> int:
    return math.ceil(round(confidence / (1 - confidence), 7))


def bounds(
    estimate: np.ndarray, reach: np.ndarray, half_widths: np.ndarray, whole_numbers: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Lower bounds stop at 0. A count's bounds move in to whole numbers, which loses no truth."""
    lower, upper = affine.bounds(estimate, half_widths, scale=0, offset=reach * (1 + _SLACK))
    if whole_numbers:
        return np.minimum(np.ceil(lower), estimate), np.maximum(np.floor(upper), estimate)
    return lower, upper
