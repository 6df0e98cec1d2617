"""From a scan and a set of draws to a mask, its volume and its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from calipers.calibration.raw import percentile_half_widths
from calipers.imaging.maps import Maps
from calipers.imaging.slicing import SlicedScan
from calipers.networks.sampling import Draw, batch_slices, sample_maps
from calipers.segmentation.moments import moments


@dataclass(frozen=True)
class Segmentation(Maps):
    overlaps_ml: np.ndarray  # (T, T): the volume that two draws' masks share

    @property
    def volume_ml(self) -> float:
        return int(np.count_nonzero(self.mask)) * self.scan.voxel_ml

    def half_widths_ml(self, confidence: float) -> np.ndarray:
        """The raw spread of the draws' volumes."""
        return percentile_half_widths(np.diag(self.overlaps_ml), confidence)


def segment(sliced: SlicedScan, draws: Sequence[Draw], indices: np.ndarray | None = None) -> Segmentation:
    """Segment the slices `indices`, or every slice that holds any of the head."""
    indices = sliced.indices if indices is None else indices
    planes = torch.from_numpy(sliced.planes(indices))
    batches = [
        moments(maps["segmentation"][:, 0] for maps in sample_maps(draws, planes[batch]))
        for batch in batch_slices(planes.shape)
    ]
    return Segmentation(
        sliced.scan,
        sliced.to_scan(torch.cat([batch.mean for batch in batches]), indices),
        sliced.to_scan(torch.cat([batch.variance for batch in batches]), indices),
        torch.stack([batch.overlaps for batch in batches]).sum(0).cpu().numpy() * sliced.pixel_ml,
    )
