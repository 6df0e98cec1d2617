"""Between a scan's axial slices and the network's planes: a resize, then a window about the head."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F

from calipers.imaging.intensity import standardise
from calipers.imaging.scans import Scan
from calipers.settings.data import STRIDE, Slices


@dataclass(frozen=True)
class SlicedScan:
    """A scan, its standardised levels, and their mapping to planes."""

    scan: Scan
    levels: np.ndarray
    resized: tuple[int, int]
    padding: tuple[int, int, int, int]  # left, right, top, bottom; a negative one crops

    @property
    def head(self) -> np.ndarray:
        return self.levels > 0

    @property
    def indices(self) -> np.ndarray:
        """The slices that hold any of the head."""
        return np.flatnonzero(self.levels.any(axis=(1, 2)))

    @property
    def pixel_ml(self) -> float:
        """The volume that one pixel of a plane stands for."""
        return self.scan.voxel_ml * self.levels[0].size / (self.resized[0] * self.resized[1])

    def planes(self, indices: np.ndarray) -> np.ndarray:
        """The network's input (N, 1, H, W), uint8."""
        slices = torch.from_numpy(self.levels[indices, None]).float()
        resized = F.interpolate(slices, self.resized, mode="bilinear", antialias=True)
        return F.pad(resized, self.padding).round().byte().numpy()

    def labels_to_planes(self, labels: np.ndarray) -> np.ndarray:
        """Labels (N, rows, columns) on the planes' grid, by nearest neighbour."""
        resized = F.interpolate(torch.from_numpy(labels[:, None]).float(), self.resized, mode="nearest-exact")
        return F.pad(resized, self.padding)[:, 0].numpy().astype(labels.dtype)

    def to_scan(self, maps: torch.Tensor, indices: np.ndarray) -> np.ndarray:
        """Maps (N, H, W) of these slices as a volume on the scan's grid, 0 elsewhere and outside the head."""
        unwindowed = F.pad(maps[:, None].float(), [-side for side in self.padding])
        volume = np.zeros(self.levels.shape, np.float32)
        resized = F.interpolate(unwindowed, self.levels.shape[1:], mode="bilinear")
        volume[indices] = resized[:, 0].cpu().numpy() * (self.levels[indices] > 0)
        return volume


def slice_scan(scan: Scan, settings: Slices, whole_head: bool = True) -> SlicedScan:
    """With `whole_head`, the window grows past `settings.size` where the head would not fit."""
    levels = standardise(scan)
    outline = levels.max(axis=0) > 0
    sides, padding = [], []
    for axis in (1, 0):
        native = outline.shape[axis]
        side = max(round(native * scan.spacing_mm[axis + 1] / settings.pixel_mm), 1)
        occupied = np.flatnonzero(outline.any(axis=1 - axis))
        first, last = occupied[0] * side / native, (occupied[-1] + 1) * side / native
        needed = int(np.ceil((last - first) / STRIDE)) * STRIDE
        window = max(settings.size, needed) if whole_head else settings.size
        before = round((window - first - last) / 2)
        sides.append(side)
        padding += [before, window - side - before]
    return SlicedScan(scan, levels, (sides[1], sides[0]), (padding[0], padding[1], padding[2], padding[3]))
