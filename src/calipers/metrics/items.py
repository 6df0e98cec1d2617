"""Figures from one method's table of measured items, once it has its bounds."""

import numpy as np
import pandas as pd

from calipers.metrics.intervals import estimate_figures, interval_figures
from calipers.metrics.resampling import GroupBootstrap

_DETECTION = ("lesion_recall", "lesion_precision", "lesion_f1")


def item_figures(items: pd.DataFrame, confidence: float, whole_prefix: str) -> dict[str, float]:
    """Figures for the whole take `whole_prefix`; those at another confidence end in it, as `width_raw_80`."""
    figures = {"confidence": confidence, "patients_on_both_sides": int(items["patients_on_both_sides"].iloc[0])}
    for _, rows in items.groupby(["extent", "confidence"]):
        level, is_whole = float(rows["confidence"].iloc[0]), rows["extent"].iloc[0] == "whole"
        bootstrap, truth = GroupBootstrap(rows["group"].to_numpy()), rows["truth"].to_numpy(float)
        found = estimate_figures(rows["estimate"].to_numpy(float), truth, bootstrap) if level == confidence else {}
        for kind in ("raw", "affine"):
            name = kind if level == confidence else f"{kind}_{100 * level:g}".replace(".", "_")
            lower, upper = rows[f"lower_{kind}"].to_numpy(), rows[f"upper_{kind}"].to_numpy()
            found |= interval_figures(name, lower, upper, truth, level, bootstrap)
        if np.isinf(rows["below"]).any():  # The interval score is for two-sided intervals
            found = {name: value for name, value in found.items() if not name.startswith("score_")}
        figures |= {(whole_prefix if is_whole else "") + name: value for name, value in found.items()}
        for name in _DETECTION if is_whole else ():
            if name in rows:
                figures |= bootstrap.summarise(name, bootstrap.mean(rows[name].to_numpy()))
    return figures
