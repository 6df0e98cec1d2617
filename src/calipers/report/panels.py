"""The segmentation paper's pictures: scan, truth, prediction, and the two uncertainties."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from calipers.metrics.overlap import bounding_box

_TITLES = ("FLAIR", "Truth", "Prediction, truth outlined", "Aleatoric", "Epistemic")
_TRUTH, _PREDICTION = "#00e676", "#ff9100"


def _window(scan: np.ndarray) -> tuple[float, float]:
    """From the background to the bright end, but never so far that a bright tumour leaves the brain dark."""
    low = float(scan.min())
    head = scan[scan > low]
    typical, bright = np.percentile(head, [50, 99.8])
    return low, min(bright, low + 3 * (typical - low))


def panel_rows(
    rows: Sequence[np.ndarray], labels: Sequence[str], aspects: Sequence[float], same_window: bool = False
) -> Figure:
    """Each row is (5, rows, columns) in RAS order. It is shown as radiologists view it.

    An uncertainty has one colour scale down its column. With `same_window` the scans share one too.
    """
    figure = Figure(figsize=(13, 2.9 * len(rows) + 0.8), layout="constrained", facecolor="white")
    grid = figure.subplots(len(rows), 5, squeeze=False)
    ceilings = (0.25, max(max(float(row[4].max()) for row in rows), 1e-6))
    for axes, row, label, aspect in zip(grid, rows, labels, aspects, strict=True):
        upright = row[:, ::-1, ::-1]
        head = upright[0] != upright[0, 0, 0]
        scan, truth, mask, *uncertainties = upright[:, *bounding_box(head | (upright[1] > 0), margin=4)]
        lows, highs = zip(*(_window(other[0]) for other in (rows if same_window else [row])), strict=True)
        for panel in axes:
            panel.imshow(scan, cmap="gray", vmin=min(lows), vmax=max(highs), aspect=aspect)
            panel.set(xticks=[], yticks=[])
        for panel, region, colour in ((axes[1], truth, _TRUTH), (axes[2], mask, _PREDICTION)):
            if region.any():
                panel.contourf(region, [0.5, 1], colors=colour, alpha=0.35)
                panel.contour(region, [0.5], colors=colour, linewidths=0.9)
        if truth.any():
            axes[2].contour(truth, [0.5], colors=_TRUTH, linewidths=0.9)
        shown = [
            # The anatomy shows through where there is no doubt.
            panel.imshow(
                values,
                cmap="inferno",
                vmin=0,
                vmax=ceiling,
                aspect=aspect,
                alpha=np.clip(0.55 + 3 * values / ceiling, 0, 1),
            )
            for panel, values, ceiling in zip(axes[3:], uncertainties, ceilings, strict=True)
        ]
        axes[0].set_ylabel(label, parse_math=False)
        for side, position in (("R", 0.02), ("L", 0.93)):
            axes[0].text(position, 0.02, side, color="white", transform=axes[0].transAxes)
    for panel, title in zip(grid[0], _TITLES, strict=True):
        panel.set_title(title)
    for column, image, label in zip((3, 4), shown, ("Mean of p(1 - p)", "Variance of p"), strict=True):
        place: dict[str, Any] = {"location": "bottom", "fraction": 0.04 / len(rows), "pad": 0.01, "aspect": 14}
        figure.colorbar(image, ax=grid[:, column], label=label, ticks=image.get_clim(), format="%.2g", **place)
    return figure
