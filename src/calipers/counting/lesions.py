"""Count the lesions of a scan, by slice and in 3D."""

from dataclasses import dataclass

import numpy as np
import torch

from calipers.counting.counter import Counter, Tally
from calipers.counting.readouts import component_centres
from calipers.imaging.maps import Maps
from calipers.imaging.slicing import SlicedScan


@dataclass(frozen=True)
class LesionCount:
    slices: list[Tally]  # For `sliced.indices`
    whole: Tally
    maps: Maps


def count_lesions(counter: Counter, sliced: SlicedScan, ignored: np.ndarray | None = None) -> LesionCount:
    """Nothing is counted where `ignored`, on the scan's grid, is true."""
    indices = sliced.indices
    planes = sliced.planes(indices)
    scored = np.ones(planes[:, 0].shape, bool) if ignored is None else ~sliced.labels_to_grid(ignored)[indices]
    slices, masks, means, variances, corrections, half_widths = [], [], [], [], [], []
    for sampled in counter.sample(planes, scored):
        probabilities = sampled.maps["segmentation"]
        slices.append(counter.tally_plane(sampled))
        masks.append(np.concatenate([probabilities > threshold for threshold in counter.thresholds]))
        means.append(probabilities.mean(0))
        variances.append(probabilities.var(0) if sampled.variance is None else sampled.variance)
        corrections.append(sampled.correction)
        if sampled.half_widths is not None:
            half_widths.append(sampled.half_widths)
    volumes = np.zeros((len(masks[0]), len(sliced.levels), *planes.shape[2:]), bool)
    volumes[:, indices] = np.stack(masks, axis=1)
    counts = np.array([len(component_centres(volume)) for volume in volumes])
    # A lesion spans several slices, so what the arm says of slices is scaled down to lesions.
    per_section = (counts.mean() + 1) / (sum(tally.estimate for tally in slices) + 1)
    whole = counter.tally(
        counts, per_section * sum(corrections), per_section * np.sum(half_widths, axis=0) if half_widths else None
    )
    moments = np.zeros((2, *volumes.shape[1:]), np.float32)
    moments[:, indices] = means, variances
    probability, epistemic = map(sliced.to_scan, torch.from_numpy(moments))
    return LesionCount(slices, whole, Maps(sliced.scan, probability, epistemic))
