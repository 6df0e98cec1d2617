"""The table of measured items: a row for each method, item and confidence, before calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from calipers.calibration.scaling import Extent
from calipers.datasets.layouts import Case


@dataclass
class Measured:
    items: list[dict[str, object]] = field(default_factory=list)
    # The tumour task alone fills these.
    reliability: list[pd.DataFrame] = field(default_factory=list)
    panels: dict[str, np.ndarray] = field(default_factory=dict)


def item_rows(
    method: str,
    case: Case,
    extent: Extent,
    truth: float,
    estimate: float,
    confidences: Sequence[float],
    half_widths: np.ndarray,
    *,
    index: int = 0,
    size: int = 1,
) -> Iterator[dict[str, object]]:
    """`size` is an image's pixels; scans are taken to be of one size."""
    for confidence, (below, above) in zip(confidences, half_widths, strict=True):
        yield {
            "method": method,
            "extent": extent,
            "confidence": confidence,
            "case": case.name,
            "group": case.group,
            "index": index,
            "size": size,
            "truth": truth,
            "estimate": estimate,
            "below": below,
            "above": above,
        }
