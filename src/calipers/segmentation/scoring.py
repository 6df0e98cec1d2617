"""Score one segmentation against its truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from calipers.imaging.slicing import SlicedScan
from calipers.metrics.failures import expected_dice, pairwise_dice
from calipers.metrics.overlap import dice, hd95_mm, iou, slice_totals
from calipers.metrics.qu_brats import qu_brats
from calipers.metrics.reliability import boundary_band, reliability_bins
from calipers.segmentation.segment import Segmentation

_LARGEST_VARIANCE = 0.25


@dataclass(frozen=True)
class Reference:
    """A case's truth, over every slice of the scan unless `indices` names some."""

    sliced: SlicedScan
    whole_truth: np.ndarray
    indices: np.ndarray | None = None

    @cached_property
    def scored(self) -> np.ndarray:
        """Whether each slice counts."""
        slices = np.arange(len(self.whole_truth))
        return np.isin(slices, slices if self.indices is None else self.indices)

    @cached_property
    def truth(self) -> np.ndarray:
        return self.whole_truth & self.scored[:, None, None]

    @cached_property
    def brain(self) -> np.ndarray:
        return (self.sliced.head | self.truth) & self.scored[:, None, None]

    @cached_property
    def band(self) -> np.ndarray:
        return boundary_band(self.whole_truth, self.sliced.scan.spacing_mm) & self.brain

    @property
    def shown_slice(self) -> int:
        """The slice with the most tumour, or failing that the most brain."""
        return int((self.truth if self.truth.any() else self.brain).sum(axis=(1, 2)).argmax())

    @property
    def aspect(self) -> float:
        """The height of a slice's pixel over its width, for drawing it."""
        _, height, width = self.sliced.scan.spacing_mm
        return float(height / width)

    def uncertainty(self, result: Segmentation) -> dict[str, float]:
        """Means within the brain."""
        return {kind: float(getattr(result, kind)[self.brain].mean()) for kind in ("aleatoric", "epistemic", "total")}

    def scores(self, result: Segmentation) -> dict[str, float]:
        mask, truth, total = result.mask[self.brain], self.truth[self.brain], result.total[self.brain]
        maps = {"qu": total * (100 / _LARGEST_VARIANCE), "qu_null": np.zeros_like(total)}
        spacing = self.sliced.scan.spacing_mm
        return {
            "aspect": self.aspect,
            "dice": dice(mask, truth),
            "iou": iou(mask, truth),
            # Scattered slices have no surface.
            "hd95_mm": hd95_mm(result.mask, self.truth, spacing) if self.indices is None else np.nan,
            **slice_totals(result.mask[self.scored], self.truth[self.scored]),
            **self.uncertainty(result),
            **{
                f"{name}_{area}": value
                for name, values in maps.items()
                for area, value in qu_brats(mask, truth, values).items()
            },
            "mean_uncertainty": float(total.sum(dtype=np.float64) / (self.scored.sum() * self.truth[0].size)),
            "pairwise_dice": pairwise_dice(result.overlaps_ml / self.sliced.pixel_ml),
            "expected_dice": expected_dice(result.probability[self.brain], mask),
        }

    def reliability(self, result: Segmentation) -> pd.DataFrame:
        tables = {
            name: pd.DataFrame(reliability_bins(result.probability[region], self.truth[region]))
            for name, region in (("brain", self.brain), ("band", self.band))
        }
        return pd.concat(tables, names=["region", "bin"]).reset_index()

    def panels(self, result: Segmentation) -> np.ndarray:
        """(5, rows, columns): the scan, truth, prediction, aleatoric and epistemic maps of the shown slice."""
        volumes = (result.scan.voxels, self.truth, result.mask, result.aleatoric, result.epistemic)
        slices = [volume[self.shown_slice] for volume in volumes]
        return np.nan_to_num(np.stack(slices, dtype=np.float32))
