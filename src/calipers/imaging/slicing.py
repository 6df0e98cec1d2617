"""Between a scan and the network's planes: a resize, then a window about the head. That result is the grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from calipers.imaging.intensity import standardise
from calipers.imaging.scans import Scan
from calipers.settings.data import STRIDE, Slices

# From the side, a thinner slab looks like nothing that the networks know.
_THINNEST_MM = 60


@dataclass(frozen=True)
class SlicedScan:
    """A scan, its standardised levels, and their mapping to the grid.

    For axial views alone the grid keeps the scan's own slices. For all three, its voxels are cubes.
    """

    scan: Scan
    settings: Slices
    levels: np.ndarray  # Of the first sequence
    resized: tuple[int, ...]
    padding: tuple[int, ...]  # Before and after each axis, the last axis first; a negative one crops
    axes: tuple[int, ...]  # Along which planes are cut

    @property
    def head(self) -> np.ndarray:
        return self.levels > 0

    @property
    def indices(self) -> np.ndarray:
        """The scan's slices that hold any of the head."""
        return np.flatnonzero(self.levels.any(axis=(1, 2)))

    @property
    def pixel_ml(self) -> float:
        """The volume that one voxel of the grid stands for."""
        return self.scan.voxel_ml * self.levels.size / float(np.prod(self.resized))

    @cached_property
    def grid(self) -> np.ndarray:
        """(sequences, slices, rows, columns), uint8."""
        volumes = [self.levels, *(standardise(other, self.settings.spread) for other in self.scan.companions)]
        return np.stack([self._resample(volume).round().byte().numpy() for volume in volumes])

    def occupied(self, axis: int) -> np.ndarray:
        """The grid's planes along `axis` that hold any of the head."""
        if self.settings.views == "axial":
            return self.indices
        return np.flatnonzero(np.moveaxis(self.grid[0], axis, 0).any(axis=(1, 2)))

    def planes(self, indices: np.ndarray, axis: int = 0) -> np.ndarray:
        """The network's input (N, C, H, W), uint8: each plane and its neighbours, in every sequence."""
        stack = np.moveaxis(self.grid, axis + 1, 0)
        steps = [0, *(sign * step for step in self.settings.neighbours for sign in (-1, 1))]
        return np.concatenate([stack[np.clip(indices + step, 0, len(stack) - 1)] for step in steps], axis=1)

    def labels_to_grid(self, labels: np.ndarray) -> np.ndarray:
        """Labels shaped as the scan, by nearest neighbour. A mask bound for cubes goes by majority."""
        if labels.dtype == bool and self.settings.views == "all":
            return self._resample(labels).numpy() >= 0.5
        resized = F.interpolate(torch.from_numpy(labels[None, None]).float(), self.resized, mode="nearest-exact")
        return F.pad(resized[0, 0], self.padding).numpy().astype(labels.dtype)

    def to_scan(self, values: Tensor) -> np.ndarray:
        """A map shaped as the grid, on the scan's own voxels. It is 0 outside the head."""
        unwindowed = F.pad(values.float(), [-side for side in self.padding])
        return _resize(unwindowed, self.levels.shape, antialias=False).cpu().numpy() * self.head

    def _resample(self, volume: np.ndarray) -> Tensor:
        return F.pad(_resize(torch.from_numpy(volume).float(), self.resized, antialias=True), self.padding)


def _resize(volume: Tensor, shape: tuple[int, ...], antialias: bool) -> Tensor:
    """Linear on each axis. PyTorch smooths only in 2D, so the slices are resized first, and then the stack."""
    slices = F.interpolate(volume[:, None], shape[1:], mode="bilinear", antialias=antialias)
    if len(volume) != shape[0]:
        stack = slices.view(1, 1, len(volume), -1)
        slices = F.interpolate(stack, (shape[0], stack.shape[3]), mode="bilinear", antialias=antialias)
    return slices.view(shape)


def slice_scan(scan: Scan, settings: Slices, whole_head: bool = True) -> SlicedScan:
    """With `whole_head`, the window fits the head, however large. Otherwise it is `settings.size` across."""
    levels = standardise(scan, settings.spread)
    resized, padding = list(levels.shape), [0] * 6
    is_slab = np.count_nonzero(levels.any(axis=(1, 2))) * scan.spacing_mm[0] < _THINNEST_MM
    for axis in (0, 1, 2) if settings.views == "all" else (1, 2):
        native = levels.shape[axis]
        side = resized[axis] = max(round(native * scan.spacing_mm[axis] / settings.pixel_mm), 1)
        if axis == 0 and is_slab:
            continue
        occupied = np.flatnonzero(levels.max(axis=tuple({0, 1, 2} - {axis})))
        first, last = occupied[0] * side / native, (occupied[-1] + 1) * side / native
        needed = int(np.ceil((last - first) / STRIDE)) * STRIDE
        # The papers' networks normalise over a plane, so theirs keep the size that they were trained at.
        fitted = needed if settings.views == "all" else max(settings.size, needed)
        window = fitted if whole_head else settings.size
        before = round((window - first - last) / 2)
        padding[4 - 2 * axis : 6 - 2 * axis] = before, window - side - before
    axes = (0, 1, 2) if settings.views == "all" and not is_slab else (0,)
    return SlicedScan(scan, settings, levels, tuple(resized), tuple(padding), axes)
