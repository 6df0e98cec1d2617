"""The table of measured items: a row for each method, item and confidence, before calibration."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from calipers.calibration.familiarity import TRAIT
from calipers.calibration.held_out import Reading
from calipers.datasets.cases import Case
from calipers.datasets.truths import Truth
from calipers.imaging.pictures import Previews

Row = dict[str, Any]


@dataclass
class Measured:
    items: list[Row] = field(default_factory=list)
    previews: dict[str, Previews] = field(default_factory=dict)  # By case, for one method
    # The tumour task alone fills these.
    reliability: list[pd.DataFrame] = field(default_factory=list)
    panels: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Iterable[Measured]) -> Self:
        whole = cls()
        for part in parts:
            whole.items += part.items
            whole.previews |= part.previews
            whole.reliability += part.reliability
            whole.panels |= part.panels
        return whole


def case_columns(case: Case | Truth, traits: Mapping[str, float], image_digest: str) -> Row:
    names = {"case": case.name, "group": case.group, "site": case.site, "image_digest": image_digest}
    return names | {TRAIT + name: value for name, value in traits.items()}


def item_row(method: str, confidence: float, reading: Reading, truth: float, index: int = 0) -> Row:
    return {
        "method": method,
        "extent": reading.extent,
        "confidence": confidence,
        "index": index,
        "size": reading.size,
        "truth": truth,
        "estimate": reading.estimate,
        "below": reading.half_widths[0],
        "above": reading.half_widths[1],
        "spread": reading.spread,
        "doubt": reading.doubt,
    }
