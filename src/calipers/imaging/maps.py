"""A scan's probability map, and what follows from it."""

from dataclasses import dataclass
from functools import cached_property

import nibabel as nib
import numpy as np

from calipers.imaging.scans import Scan

MAP_NAMES = ("mask", "probability", "aleatoric", "epistemic")


@dataclass(frozen=True)
class Maps:
    """Shaped as `scan.voxels`. The two uncertainties add up to p(1 - p) of the mean probability."""

    scan: Scan
    probability: np.ndarray  # The mean over draws
    epistemic: np.ndarray  # The variance over draws

    @cached_property
    def mask(self) -> np.ndarray:
        return self.probability > 0.5

    @cached_property
    def total(self) -> np.ndarray:
        return self.probability * (1 - self.probability)

    @cached_property
    def aleatoric(self) -> np.ndarray:
        """The mean over draws of p(1 - p)."""
        return np.maximum(self.total - self.epistemic, 0)

    def images(self) -> dict[str, nib.Nifti1Image]:
        """On the grid and affine of the scan's file."""
        maps = {name: getattr(self, name) for name in MAP_NAMES} | {"mask": self.mask.astype(np.uint8)}
        return {name: self.scan.on_own_grid(values) for name, values in maps.items()}
