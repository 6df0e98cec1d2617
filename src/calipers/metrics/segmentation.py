"""Figures over all the cases of a part, from one method's table of scores."""

import numpy as np
import pandas as pd

from calipers.metrics.failures import risk_coverage, spearman
from calipers.metrics.reliability import brier_score, calibration_error
from calipers.metrics.resampling import GroupBootstrap

# The sign that makes a higher score mean more trust.
FAILURE_SCORES = {"mean_uncertainty": -1, "pairwise_dice": 1, "expected_dice": 1, "doubt": -1}
_SUMS = ("voxels", "probability", "truth", "squared_error")


def overlap_figures(cases: pd.DataFrame) -> dict[str, float]:
    bootstrap = GroupBootstrap(cases["group"].to_numpy())
    column = {name: cases[name].to_numpy() for name in cases}
    figures: dict[str, float] = {}
    for name in ("dice", "iou"):
        figures |= bootstrap.summarise(name, bootstrap.mean(column[name]))
    for name in ("slice_f1", "slice_iou"):
        figures |= bootstrap.summarise(name, bootstrap.ratio(column[f"{name}_sum"], column["tumour_slices"]))
    finite = np.isfinite(column["hd95_mm"])
    return figures | {
        "dice_median": float(cases["dice"].median()),
        **bootstrap.summarise("hd95_mm", bootstrap.ratio(np.where(finite, column["hd95_mm"], 0), finite)),
        "hd95_undefined": int((~finite).sum()),
        **{name: int(cases[name].sum()) for name in ("tumour_slices", "empty_slices", "false_slices")},
    }


def uncertainty_figures(cases: pd.DataFrame, bins: pd.DataFrame) -> dict[str, float]:
    means = ["aleatoric", "epistemic", *(name for name in cases if str(name).startswith("qu_"))]
    figures = {str(name): float(cases[name].mean()) for name in means}
    for region, sums in _pooled(bins).items():
        figures |= {f"ece_{region}": calibration_error(sums), f"brier_{region}": brier_score(sums)}
    curves = risk_curves(cases).drop(columns="coverage")
    for name, sign in FAILURE_SCORES.items():
        figures[f"spearman_{name}"] = spearman(sign * cases[name].to_numpy(), cases["dice"].to_numpy())
    return figures | {f"aurc_{name}": float(curves[name].mean()) for name in curves}


def risk_curves(cases: pd.DataFrame) -> pd.DataFrame:
    """Each score's risk-coverage curve, between those of a perfect ranking and of none."""
    dice = cases["dice"].to_numpy()
    trust = {name: sign * cases[name].to_numpy() for name, sign in FAILURE_SCORES.items()}
    trust |= {"oracle": dice, "chance": np.zeros(len(dice))}
    curves = {name: risk_coverage(values, dice) for name, values in trust.items()}
    return pd.DataFrame({"coverage": np.arange(1, len(dice) + 1) / len(dice), **curves})


def reliability_curves(bins: pd.DataFrame) -> pd.DataFrame:
    """For each region and occupied bin: the mean probability, and the share that is tumour."""
    sums = bins.groupby(["region", "bin"])[list(_SUMS)].sum().query("voxels > 0")
    return (
        sums[["probability", "truth"]].div(sums["voxels"], axis=0).rename(columns={"truth": "observed"}).reset_index()
    )


def _pooled(bins: pd.DataFrame) -> dict[str, dict[str, np.ndarray]]:
    return {
        str(region): {name: rows.groupby("bin")[name].sum().to_numpy() for name in _SUMS}
        for region, rows in bins.groupby("region")
    }
