"""A loaded model: a file goes in, and a measurement with its interval comes out."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nibabel.spatialimages import SpatialImage

from calipers.bundles.model import Card, load_model
from calipers.bundles.trained import Trained
from calipers.calibration.scaling import Extent
from calipers.counting.cells import count_image
from calipers.counting.counter import Counter
from calipers.counting.lesions import count_lesions
from calipers.counting.readouts import component_centres
from calipers.errors import InputError
from calipers.imaging.micrographs import read_micrograph
from calipers.imaging.scans import read_scan
from calipers.imaging.slicing import SlicedScan, slice_scan
from calipers.models.overlays import cell_overlay, lesion_overlay
from calipers.models.result import Result
from calipers.networks.sampling import Draw, make_draws
from calipers.segmentation.segment import segment

Source = str | os.PathLike[str] | SpatialImage | np.ndarray
UNITS = {"tumour": "mL", "cells": "cells", "lesions": "lesions"}


class Model:
    def __init__(self, card: Card, trained: Trained) -> None:
        self.card, self.trained = card, trained

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        return cls(*load_model(Path(folder)))

    @property
    def confidences(self) -> list[float]:
        """Those that the model was calibrated at."""
        return sorted({scaling.confidence for scaling in self.card.calibration})

    def check_confidence(self, confidence: float | None) -> float:
        if confidence is None:
            return self.card.prediction.confidence
        if confidence not in self.confidences:
            raise InputError(
                f"confidence {confidence:g}: this model is calibrated at {', '.join(map(str, self.confidences))}; "
                f"use that, or change {self.card.task}.prediction.confidence and rerun the pipeline"
            )
        return confidence

    def predict(self, source: Source, confidence: float | None = None) -> Result:
        """Measure a file, a nibabel image or an array.

        An array is a micrograph (H, W) or (H, W, 3), or a scan (x, y, z) with voxels of 1 mm in RAS order.
        """
        confidence = self.check_confidence(confidence)
        given = source if isinstance(source, SpatialImage | np.ndarray) else Path(source)
        if self.card.task == "cells":
            if isinstance(given, SpatialImage):
                raise InputError("the image: is a scan, but this model counts cells; give a micrograph")
            return self._count_cells(read_micrograph(given), confidence)
        image = nib.Nifti1Image(given.astype(np.float32), np.eye(4)) if isinstance(given, np.ndarray) else given
        sliced = slice_scan(read_scan(image), self.card.prediction.slices)
        measure = self._measure_tumour if self.card.task == "tumour" else self._count_lesions
        result = measure(sliced, confidence)
        if isinstance(given, np.ndarray):
            doubt = "An array has no geometry, so voxels of 1 mm were assumed."
            return replace(result, reason=f"{doubt} {result.reason}".strip())
        return result

    @cached_property
    def _draws(self) -> list[Draw]:
        return make_draws(self.trained.members, self.card.prediction.draws, self.card.prediction.seed)

    @cached_property
    def _counter(self) -> Counter:
        return Counter(self.trained, self.card.prediction)

    def _measure_tumour(self, sliced: SlicedScan, confidence: float) -> Result:
        found = segment(sliced, self._draws)
        result = self._calibrated(found.volume_ml, found.half_widths_ml(confidence), confidence)
        return replace(result, maps=found.images())

    def _count_lesions(self, sliced: SlicedScan, confidence: float) -> Result:
        found = count_lesions(self._counter, sliced)
        half_widths = found.whole.half_widths[self._counter.confidences.index(confidence)]
        centres, affine = component_centres(found.maps.mask), sliced.scan.affine_mm
        return replace(
            self._calibrated(found.whole.estimate, half_widths, confidence),
            maps=found.maps.images(),
            objects=pd.DataFrame(centres @ affine[:, :3].T + affine[:, 3], columns=["x_mm", "y_mm", "z_mm"]),
            overlay=lesion_overlay(sliced, found.maps.mask),
        )

    def _count_cells(self, image: np.ndarray, confidence: float) -> Result:
        tally, points = count_image(self._counter, image)
        half_widths = tally.half_widths[self._counter.confidences.index(confidence)]
        extent: Extent = "plane" if max(image.shape[1:]) <= self.card.prediction.prepare.size else "whole"
        return replace(
            self._calibrated(tally.estimate, half_widths, confidence, extent, size=image[0].size),
            objects=pd.DataFrame(points[:, ::-1], columns=["x", "y"]),
            overlay=cell_overlay(image, points),
        )

    def _calibrated(
        self, estimate: float, half_widths: np.ndarray, confidence: float, extent: Extent = "whole", size: int = 1
    ) -> Result:
        scaling = next(s for s in self.card.calibration if (s.extent, s.confidence) == (extent, confidence))
        lower, upper = scaling.affine_bounds(np.asarray(estimate), half_widths, np.asarray(size))
        reasons = []
        if self.card.provenance.data == "phantom":
            reasons.append("The model was trained on phantoms, not on real images.")
        if scaling.groups < scaling.groups_needed:
            reasons.append(
                f"The interval can't be relied on: {confidence:.0%} needs {scaling.groups_needed} independent "
                f"calibration cases, and the model had {scaling.groups}."
            )
        return Result(estimate, float(lower), float(upper), UNITS[self.card.task], confidence, " ".join(reasons))
