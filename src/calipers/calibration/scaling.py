"""A method's affine calibration, for one kind of item at one confidence."""

from typing import Literal

import numpy as np
import pandas as pd

from calipers.calibration.affine import SLACK, bounds, fit_affine
from calipers.calibration.raw import fit_percentage
from calipers.settings.base import Block

# A plane is a tile or a slice; the whole is an image or a scan.
Extent = Literal["plane", "whole"]


class Scaling(Block):
    extent: Extent
    confidence: float
    raw_scale: float  # The fitted percentage error; 1 for the other kinds of interval
    scale: float
    offset: float
    size: float  # Of the largest item fitted on
    groups: int  # Independent units fitted on

    def raw_bounds(self, estimate: np.ndarray, half_widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return bounds(estimate, half_widths, self.raw_scale)

    def affine_bounds(
        self, estimate: np.ndarray, half_widths: np.ndarray, size: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Past the size that was fitted on, the offset grows with the area: errors are not taken to cancel."""
        return bounds(estimate, half_widths, self.scale, self.offset * np.maximum(size / self.size, 1))


def columns(items: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The estimates, half-widths and truths of a table of measured items."""
    return (
        items["estimate"].to_numpy(float),
        items[["below", "above"]].to_numpy(float),
        items["truth"].to_numpy(float),
    )


def fit_scalings(items: pd.DataFrame, percentage: bool) -> tuple[Scaling, ...]:
    """Fit each extent and confidence in one method's table of validation items."""
    scalings = []
    for _, rows in items.groupby(["extent", "confidence"]):
        estimate, half_widths, truth = columns(rows)
        confidence = float(rows["confidence"].iloc[0])
        scale, offset = fit_affine(estimate, half_widths, truth, confidence)
        scalings.append(
            Scaling(
                extent=rows["extent"].iloc[0],
                confidence=confidence,
                raw_scale=fit_percentage(estimate, truth, confidence) * (1 + SLACK) if percentage else 1,
                scale=scale,
                offset=offset,
                size=rows["size"].max(),
                groups=rows.loc[rows["independent"], "group"].nunique(),
            )
        )
    return tuple(scalings)


def with_bounds(items: pd.DataFrame, scalings: tuple[Scaling, ...]) -> pd.DataFrame:
    """One method's items, with `lower_` and `upper_` columns for `raw` and `affine`."""
    tables = []
    for scaling in scalings:
        rows = items[(items["extent"] == scaling.extent) & (items["confidence"] == scaling.confidence)]
        estimate, half_widths, _ = columns(rows)
        raw = scaling.raw_bounds(estimate, half_widths)
        affine = scaling.affine_bounds(estimate, half_widths, rows["size"].to_numpy())
        tables.append(rows.assign(lower_raw=raw[0], upper_raw=raw[1], lower_affine=affine[0], upper_affine=affine[1]))
    return pd.concat(tables)
