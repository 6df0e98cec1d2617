"""Whether probabilities mean what they say."""

import numpy as np
from scipy import ndimage

from calipers.metrics.overlap import bounding_box

BINS = 10
BAND_MM = 5


def boundary_band(truth: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """Voxels within BAND_MM of a voxel on the other side of the true boundary."""
    band = np.zeros_like(truth)
    if truth.any():
        box = bounding_box(truth, margin=int(np.ceil(BAND_MM / spacing_mm.min())))
        distances = (ndimage.distance_transform_edt(side, spacing_mm) for side in (truth[box], ~truth[box]))
        band[box] = sum(distances) <= BAND_MM
    return band


def reliability_bins(probability: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """Sums in each of BINS equal ranges of probability. They add up over cases."""
    bins = (probability * BINS).clip(max=BINS - 1).astype(np.intp)
    summed = {"voxels": None, "probability": probability, "truth": truth, "squared_error": (probability - truth) ** 2}
    return {name: np.bincount(bins, values, BINS) for name, values in summed.items()}


def calibration_error(bins: dict[str, np.ndarray]) -> float:
    """The mean over voxels of the gap between their bin's mean probability and its share of tumour."""
    return _for_each_voxel(np.abs(bins["probability"] - bins["truth"]), bins)


def brier_score(bins: dict[str, np.ndarray]) -> float:
    return _for_each_voxel(bins["squared_error"], bins)


def _for_each_voxel(sums: np.ndarray, bins: dict[str, np.ndarray]) -> float:
    return float(sums.sum() / bins["voxels"].sum()) if bins["voxels"].any() else np.nan
