"""Intervals before calibration."""

import math

import numpy as np


def percentile_half_widths(samples: np.ndarray, confidence: float) -> np.ndarray:
    """From the mean of samples (S, ...) to their central percentiles."""
    tail = (1 - confidence) / 2
    lower, upper = np.quantile(samples, [tail, 1 - tail], axis=0)
    mean = samples.mean(0)
    return np.stack([mean - lower, upper - mean], axis=-1).clip(min=0)


def items_needed(items: int, confidence: float) -> int:
    """The fewest of `items` that make up a share of `confidence`."""
    return math.ceil(round(items * confidence, 9))


def fit_percentage(estimate: np.ndarray, truth: np.ndarray, confidence: float) -> float:
    """The smallest p for which estimate x (1 +- p) reaches the coverage, or comes as near as any p can."""
    error = np.abs(truth - estimate)
    needed = np.where(error > 0, np.inf, 0)
    np.divide(error, estimate, out=needed, where=estimate > 0)
    needed.sort()
    reachable = needed[: items_needed(len(needed), confidence)]
    return float(reachable.max(where=np.isfinite(reachable), initial=0))
