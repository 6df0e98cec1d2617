"""Run a model's networks on one input. Calibration comes after."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.spatialimages import SpatialImage

from calipers.bundles.model import Card
from calipers.bundles.trained import Trained
from calipers.calibration.familiarity import ZOOM
from calipers.calibration.held_out import Reading
from calipers.counting.cells import CellCount, as_trained_on, count_image
from calipers.counting.counter import Counter
from calipers.counting.lesions import count_lesions
from calipers.counting.palette import in_palette
from calipers.counting.zoom import best_zoom
from calipers.datasets.sequences import join_sequences, read_sequences
from calipers.errors import InputError
from calipers.imaging.maps import Maps
from calipers.imaging.micrographs import read_micrograph
from calipers.imaging.scans import Scan, read_scan
from calipers.imaging.slicing import SlicedScan, slice_scan
from calipers.imaging.tiling import fits_tile
from calipers.imaging.traits import micrograph_traits, scan_traits
from calipers.networks.sampling import Draw
from calipers.segmentation.segment import segment

OneSource = str | os.PathLike[str] | SpatialImage | np.ndarray
Source = OneSource | Sequence[OneSource]


@dataclass(frozen=True)
class SeenScan:
    reading: Reading
    traits: dict[str, float]
    sliced: SlicedScan
    maps: Maps

    @property
    def pixels(self) -> np.ndarray:
        return self.sliced.scan.voxels


@dataclass(frozen=True)
class SeenMicrograph:
    reading: Reading
    traits: dict[str, float]
    pixels: np.ndarray
    found: CellCount


class Observer:
    def __init__(self, card: Card, trained: Trained) -> None:
        self.task, self.recipe, self.trained = card.task, card.prediction, trained

    def observe(self, source: Source, level: float | None = None) -> SeenScan | SeenMicrograph:
        """The method's own half-widths are those at the confidence `level`, or at the recipe's."""
        if self.task == "cells":
            if not isinstance(source, str | os.PathLike | np.ndarray):
                raise InputError("the image: is no micrograph, and this model counts cells; give a file or an array")
            source = source if isinstance(source, np.ndarray) else Path(source)
            given = read_micrograph(source, self.recipe.tiles.finds_levels)
            image = as_trained_on(self._counter, given)
            matched = in_palette(self._counter, image)
            zoom = best_zoom(self._counter, matched)
            cells = count_image(self._counter, matched, zoom)
            is_tile = fits_tile(image.shape, self.recipe.prepare.size)
            reading = self._counter.reading(cells.tally, "plane" if is_tile else "whole", cells.pixels, level)
            return SeenMicrograph(reading, micrograph_traits(image) | {ZOOM: zoom}, given, cells)
        sliced = slice_scan(self._read_scan(source), self.recipe.slices)
        traits = scan_traits(sliced.scan, sliced.levels)
        if self.task == "tumour":
            tumour = segment(sliced, self._draws, masking=self.recipe.mask)
            return SeenScan(tumour.reading(self.recipe.confidence), traits, sliced, tumour)
        lesions = count_lesions(self._counter, sliced)
        return SeenScan(self._counter.reading(lesions.whole, "whole", confidence=level), traits, sliced, lesions.maps)

    @cached_property
    def _draws(self) -> list[Draw]:
        return self.trained.draws(self.recipe)

    @cached_property
    def _counter(self) -> Counter:
        return Counter(self.trained, self.recipe)

    def _read_scan(self, source: Source) -> Scan:
        sequences = self.recipe.sequences
        if isinstance(source, str | os.PathLike):
            return read_sequences(Path(source), sequences)
        given = source if isinstance(source, Sequence) else [source]
        if len(given) != len(sequences):
            raise InputError(f"the image: this model reads {', '.join(sequences)}; give a list of those, in that order")
        return join_sequences([_one_scan(one) for one in given])


def _one_scan(source: OneSource) -> Scan:
    if isinstance(source, np.ndarray):
        scan = read_scan(nib.Nifti1Image(source.astype(np.float32), np.eye(4)))
        return replace(scan, geometry_doubt="an array has none, so voxels of 1 mm were assumed")
    return read_scan(source if isinstance(source, SpatialImage) else Path(source))
