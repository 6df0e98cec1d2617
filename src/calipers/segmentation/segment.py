"""From a scan and a set of draws to a mask, its volume and its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from calipers.calibration.held_out import Reading
from calipers.calibration.raw import percentile_half_widths
from calipers.imaging.instances import without_specks
from calipers.imaging.maps import Maps
from calipers.imaging.slicing import SlicedScan
from calipers.networks.hardware import device
from calipers.networks.sampling import Draw, batch_slices, sample_maps
from calipers.segmentation.doubt import Doubt, doubt_of
from calipers.segmentation.moments import Moments, moments, pool
from calipers.settings.methods import PLAIN_MASK, Masking


@dataclass(frozen=True)
class Segmentation(Maps):
    overlaps_ml: np.ndarray  # (T, T): the volume that two draws' masks share, as a mean over views
    doubt: Doubt
    masking: Masking = PLAIN_MASK

    @cached_property
    def mask(self) -> np.ndarray:
        return without_specks(self.probability > self.masking.threshold, self.masking.speck_share)

    @property
    def volume_ml(self) -> float:
        return int(np.count_nonzero(self.mask)) * self.scan.voxel_ml

    def reading(self, confidence: float) -> Reading:
        """Its half-widths are the raw spread of the draws' volumes."""
        half_widths = percentile_half_widths(np.diag(self.overlaps_ml), confidence)
        return Reading(self.volume_ml, half_widths, self.doubt.spread_ml, 1 - self.doubt.expected_dice)


def segment(
    sliced: SlicedScan, draws: Sequence[Draw], indices: np.ndarray | None = None, masking: Masking = PLAIN_MASK
) -> Segmentation:
    """Segment the axial slices `indices`, or every plane that holds any of the head."""
    whole = pool([_view(sliced, draws, axis, indices) for axis in sliced.axes])
    return Segmentation(
        sliced.scan,
        sliced.to_scan(whole.mean),
        sliced.to_scan(whole.variance),
        whole.overlaps.cpu().numpy() * sliced.pixel_ml,
        doubt_of(whole.mean, sliced.pixel_ml),
        masking,
    )


def _view(sliced: SlicedScan, draws: Sequence[Draw], axis: int, indices: np.ndarray | None) -> Moments:
    """Shaped as the grid."""
    indices = sliced.occupied(axis) if indices is None else indices
    mean, variance = torch.zeros(2, *sliced.grid.shape[1:], device=device())
    overlaps = []
    for batch in batch_slices(mean.movedim(axis, 0)[: len(indices)].shape):
        planes = torch.from_numpy(sliced.planes(indices[batch], axis))
        found = moments(maps["segmentation"][:, 0] for maps in sample_maps(draws, planes))
        mean.movedim(axis, 0)[indices[batch]] = found.mean
        variance.movedim(axis, 0)[indices[batch]] = found.variance
        overlaps.append(found.overlaps)
    return Moments(mean, variance, torch.stack(overlaps).sum(0))
