"""Figures from one method's table of measured items, once it has its bounds."""

import numpy as np
import pandas as pd

from calipers.metrics.intervals import estimate_figures, interval_figures
from calipers.metrics.resampling import GroupBootstrap

_DETECTION = ("lesion_recall", "lesion_precision", "lesion_f1", "lesion_dice")


def bound_figures(rows: pd.DataFrame, kind: str, confidence: float, name: str = "") -> dict[str, float]:
    """Of the columns `lower_<kind>` and `upper_<kind>`."""
    lower, upper, truth = (rows[column].to_numpy(float) for column in (f"lower_{kind}", f"upper_{kind}", "truth"))
    two_sided = bool(np.isfinite(rows["below"]).all())
    bootstrap = GroupBootstrap(rows["group"].to_numpy())
    return interval_figures(name or kind, lower, upper, truth, confidence, bootstrap, two_sided)


def item_figures(items: pd.DataFrame, judged: pd.DataFrame, confidence: float, whole_prefix: str) -> dict[str, float]:
    """`items` have raw and affine bounds at each level; `judged`, of one level, have conformal ones at `confidence`.

    Figures for the whole take `whole_prefix`. Those of an arm's other levels end in theirs, as `width_raw_80`.
    """
    asked = float(judged["confidence"].iloc[0])
    figures = {"confidence": confidence, "confidence_raw": asked}
    figures["patients_on_both_sides"] = int(items["patients_on_both_sides"].iloc[0])
    for extent, rows in judged.groupby("extent"):
        bootstrap = GroupBootstrap(rows["group"].to_numpy())
        found = estimate_figures(rows["estimate"].to_numpy(float), rows["truth"].to_numpy(float), bootstrap)
        found |= bound_figures(rows, "conformal", confidence)
        relative = (rows["upper_conformal"] - rows["lower_conformal"]) / rows["truth"]
        found["relative_width_conformal"] = float(relative[rows["truth"] > 0].median())
        for _, at_level in items[items["extent"] == extent].groupby("confidence"):
            level = float(at_level["confidence"].iloc[0])
            for kind in ("raw", "affine"):
                name = kind if level == asked else f"{kind}_{100 * level:g}".replace(".", "_")
                found |= bound_figures(at_level, kind, level, name)
        figures |= {(whole_prefix if extent == "whole" else "") + name: value for name, value in found.items()}
        for name in _DETECTION:
            if extent == "whole" and name in rows:
                figures |= bootstrap.summarise(name, bootstrap.mean(rows[name].to_numpy()))
    return figures
