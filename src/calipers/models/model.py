"""A loaded model: a file goes in, and a measurement with its interval comes out."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from calipers.bundles.model import Card, load_model
from calipers.bundles.trained import Trained
from calipers.calibration.conformal import groups_needed
from calipers.calibration.held_out import Calibration, Reading
from calipers.calibration.outer import outer_mask
from calipers.calibration.scaling import Scaling
from calipers.counting.readouts import component_centres
from calipers.errors import InputError
from calipers.imaging.pictures import cell_overlay, cell_previews, lesion_overlay, scan_previews
from calipers.models.batch import Batch
from calipers.models.observer import Observer, SeenMicrograph, SeenScan, Source
from calipers.models.output_folder import COLUMNS
from calipers.models.result import Result
from calipers.settings.tasks import UNITS


class Model:
    def __init__(self, card: Card, trained: Trained, fingerprint: str) -> None:
        self.card, self.trained, self.fingerprint = card, trained, fingerprint
        self.observer = Observer(card, trained)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Model:
        return cls(*load_model(Path(folder)))

    def check_confidence(self, confidence: float | None) -> float:
        """The model's own, if none is asked for."""
        if conformal := self.card.conformal:
            conformal.require(confidence := conformal.confidence if confidence is None else confidence)
            return confidence
        levels = sorted({scaling.confidence for scaling in self.card.calibration})
        if confidence is not None and confidence not in levels:
            raise InputError(
                f"confidence {confidence:g}: this model is calibrated at {', '.join(map(str, levels))} alone; "
                "use that, or run `calipers calibrate`, after which any level will do"
            )
        return confidence or self.card.prediction.confidence

    def outer_threshold(self, missed_share: float | None) -> float | None:
        """The probability above which a voxel is in the outer mask. None for a model that makes none."""
        if self.card.conformal and (outer := self.card.conformal.outer):
            return outer.threshold(outer.share if missed_share is None else missed_share)
        if missed_share is not None:
            raise InputError("missed share: this model makes no outer mask; use a tumour model calibrated on masks")
        return None

    def predict(self, source: Source, confidence: float | None = None, missed_share: float | None = None) -> Result:
        """Measure a file, a nibabel image or an array; or a list of them, one for each of the model's sequences.

        An array is a micrograph (H, W) or (H, W, 3), or a scan (x, y, z) with voxels of 1 mm in RAS order.
        `missed_share` is how much of a tumour its outer mask may miss, on average.
        """
        if isinstance(source, str | os.PathLike) and Path(source).is_dir():
            raise InputError(f"{source}: is a folder; use predict_all(folder, out) for that")
        confidence, threshold = self.check_confidence(confidence), self.outer_threshold(missed_share)
        seen = self.observer.observe(source, None if self.card.conformal else confidence)
        reading, conformal = seen.reading, self.card.conformal and self.card.conformal.suited_to(seen.traits)
        if conformal:
            try:
                conformal.require(confidence)
            except InputError as error:
                name = source if isinstance(source, str | os.PathLike) else "the array"
                raise InputError(f"{name}: for its kind of image, {error}") from None
        breaches = self._breaches(seen, conformal, confidence)
        reasons = [*breaches, *["The interval can't be relied on."] * bool(breaches)]
        reasons.append(conformal.doubt_reason(reading) if conformal else "")
        result = Result(
            reading.estimate,
            *self.interval(reading, seen.traits, confidence),
            UNITS[self.card.task],
            confidence,
            " ".join(reasons).strip(),
            reliable=not breaches,
            doubt=reading.doubt,
        )
        if isinstance(seen, SeenMicrograph):
            return _with_cells(result, seen)
        return _with_tumour(result, seen, threshold) if self.card.task == "tumour" else _with_lesions(result, seen)

    def predict_all(
        self,
        inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        out: str | os.PathLike[str],
        confidence: float | None = None,
        missed_share: float | None = None,
    ) -> pd.DataFrame:
        """Do what `calipers predict` does with files and folders, and return their rows of measurements.csv.

        Bad inputs raise, all at once, after the others have been measured and written.
        """
        batch = Batch(self, Path(out), confidence, missed_share)
        batch.run([Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)])
        if batch.problems:
            raise InputError("\n".join(batch.problems))
        return pd.DataFrame(
            [card.model_dump() | {"review": bool(card.reason)} for card in batch.cards], columns=COLUMNS
        )

    def interval(self, reading: Reading, traits: Mapping[str, float], confidence: float) -> tuple[float, float]:
        if self.card.conformal:
            return self.card.conformal.suited_to(traits).interval(reading, confidence)
        scaling = self._scaling(reading, confidence)
        lower, upper = scaling.affine_bounds(
            np.asarray(reading.estimate), reading.half_widths, np.asarray(reading.size)
        )
        return float(lower), float(upper)

    def _scaling(self, reading: Reading, confidence: float) -> Scaling:
        return next(s for s in self.card.calibration if (s.extent, s.confidence) == (reading.extent, confidence))

    def _breaches(self, seen: SeenScan | SeenMicrograph, conformal: Calibration | None, confidence: float) -> list[str]:
        """Each reason why the interval's promise doesn't reach this case."""
        found = []
        if isinstance(seen, SeenScan) and (doubt := seen.sliced.scan.geometry_doubt):
            found.append(f"The scan's geometry is doubtful: {doubt}.")
        if conformal:
            found.append(conformal.input_reason(seen.traits))
            if not conformal.independent:
                found.append("The model was calibrated on slices of the patients that it was trained on.")
        elif (groups := self._scaling(seen.reading, confidence).groups) < (needed := groups_needed(confidence)):
            found.append(f"{confidence:.0%} needs {needed} independent calibration cases, and the model had {groups}.")
        if self.card.provenance.data == "phantom" and not self.card.provenance.recalibrated_on:
            found.append("The model was trained on phantoms, not on real images.")
        return [reason for reason in found if reason]


def _with_cells(result: Result, seen: SeenMicrograph) -> Result:
    points = seen.found.points
    return replace(
        result,
        objects=pd.DataFrame(points[:, ::-1], columns=["x", "y"]),
        overlay=cell_overlay(seen.pixels, points),
        previews=cell_previews(seen.pixels, points, seen.found.uncertainty),
    )


def _with_tumour(result: Result, seen: SeenScan, threshold: float | None) -> Result:
    maps, outer = seen.maps.images(), None
    if threshold is not None:
        outer = outer_mask(seen.maps.probability, seen.sliced.head, threshold) | seen.maps.mask
        maps["outer"] = seen.sliced.scan.on_own_grid(outer.astype(np.uint8))
    return replace(result, maps=maps, previews=scan_previews(seen.sliced, seen.maps, outer))


def _with_lesions(result: Result, seen: SeenScan) -> Result:
    centres, affine = component_centres(seen.maps.mask), seen.sliced.scan.affine_mm
    return replace(
        result,
        maps=seen.maps.images(),
        objects=pd.DataFrame(centres @ affine[:, :3].T + affine[:, 3], columns=["x_mm", "y_mm", "z_mm"]),
        overlay=lesion_overlay(seen.sliced, seen.maps.mask),
        previews=scan_previews(seen.sliced, seen.maps),
    )
