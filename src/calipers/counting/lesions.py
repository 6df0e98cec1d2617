"""Count the lesions of a scan, by slice and in 3D."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from calipers.counting.counter import Counter, Tally
from calipers.imaging.instances import keep_pieces, label_objects, piece_sizes
from calipers.imaging.maps import Maps
from calipers.imaging.slicing import SlicedScan

# The candidates for a lesion's least volume. On a tie the first wins, which drops nothing.
LEAST_MM3 = (0.0, 2.0, 3.0, 5.0, 8.0, 12.0, 20.0, 30.0)


@dataclass(frozen=True)
class LesionMaps(Maps):
    least_mm3: float

    @cached_property
    def mask(self) -> np.ndarray:
        voxel_ml = self.scan.voxel_ml
        return keep_pieces(self.probability > 0.5, lambda sizes: _volumes_mm3(sizes, voxel_ml) >= self.least_mm3)


def _volumes_mm3(sizes: np.ndarray, voxel_ml: float) -> np.ndarray:
    """Rounded, since a header's 1 mm may be 0.9999999."""
    return (sizes * 1000 * voxel_ml).round(3)


@dataclass(frozen=True)
class LesionCount:
    slices: list[Tally]  # For `sliced.indices`
    whole: Tally
    maps: Maps
    pieces_mm3: list[np.ndarray]  # For each sample, the volume of every piece, however small


def counts_above(pieces_mm3: list[np.ndarray], least_mm3: float) -> np.ndarray:
    """A count for each sample."""
    return np.array([np.count_nonzero(volumes >= least_mm3) for volumes in pieces_mm3])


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
    pieces = [_volumes_mm3(piece_sizes(label_objects(volume)), sliced.pixel_ml) for volume in volumes]
    counts = counts_above(pieces, least := counter.recipe.least_mm3)
    # A lesion spans several slices, so what the arm says of slices is scaled down to lesions.
    per_section = (counts.mean() + 1) / (sum(tally.estimate for tally in slices) + 1)
    whole = counter.tally(
        counts, per_section * sum(corrections), per_section * np.sum(half_widths, axis=0) if half_widths else None
    )
    moments = np.zeros((2, *volumes.shape[1:]), np.float32)
    moments[:, indices] = means, variances
    probability, epistemic = map(sliced.to_scan, torch.from_numpy(moments))
    return LesionCount(slices, whole, LesionMaps(sliced.scan, probability, epistemic, least), pieces)
