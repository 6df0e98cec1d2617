"""Turn one part's measurements into its metrics file and its plots. The row is the part."""

from pathlib import Path
from typing import Any

import pandas as pd

from calipers.calibration.judging import judge, judge_left_out
from calipers.calibration.scaling import with_bounds
from calipers.metrics.items import item_figures
from calipers.metrics.review import review_figures
from calipers.metrics.segmentation import overlap_figures, reliability_curves, risk_curves, uncertainty_figures
from calipers.stages.common.fitted import Fitted, load_fitted
from calipers.stages.common.job import Job
from calipers.stages.common.tables import load_table, write_metrics, write_table

_BOUNDS = [f"{side}_{kind}" for kind in ("conformal", "affine") for side in ("lower", "upper")]
_JUDGED = [
    "case",
    "group",
    "site",
    "extent",
    "index",
    "truth",
    "estimate",
    "below",
    *_BOUNDS,
    "doubt",
    "unfamiliar",
    "reason",
]


def run(job: Job) -> None:
    part, default = job.row, job.task.prediction.default
    tables, plots = job.result("tables", part), job.result("plots", part)
    measured = load_table(tables / "items.csv")
    metrics: dict[str, Any] = {"data": job.origin, "default": default}
    for name, fitted in load_fitted(job).items():
        items = with_bounds(measured[measured["method"] == name], fitted.scalings)
        asked, conformal = fitted.recipe.confidence, fitted.conformal
        judged = _judged(job, name, items[items["confidence"] == asked], fitted)
        prefix = "volume_" if job.name == "tumour" else "image_"
        metrics[name] = item_figures(items, judged, conformal.confidence, prefix)
        metrics[name] |= {"calibration_groups": conformal.groups} | review_figures(judged, conformal.missed_share)
        finest = judged[judged["extent"] == fitted.scalings[0].extent]
        ordered = finest.sort_values(["truth", "case", "index"]).assign(position=range(1, len(finest) + 1))
        write_table(ordered[["position", "truth", "estimate", *_BOUNDS]], plots / "intervals" / f"{name}.csv")
        if name == default:
            write_table(judged.filter([*_JUDGED, "dice"]), plots / "judged.csv")
        if job.name == "tumour":
            bins = load_table(tables / "reliability.csv").query("method == @name")
            metrics[name] = overlap_figures(items) | uncertainty_figures(items, bins) | metrics[name]
            write_table(risk_curves(items), plots / "risk" / f"{name}.csv")
            write_table(reliability_curves(bins), plots / "reliability" / f"{name}.csv")
    write_metrics(metrics, Path("metrics", f"{job.name}.json" if part == "test" else f"{job.name}-{part}.json"))


def _judged(job: Job, method: str, items: pd.DataFrame, fitted: Fitted) -> pd.DataFrame:
    """No case is judged by a calibration that it helped to fit."""
    if job.row == "test":
        return judge(items, fitted.conformal, fitted.conformal.confidence)
    folder = job.result("tables", "validation")
    held_out = load_table(folder / "held_out.csv")
    own = held_out[(held_out["method"] == method) & (held_out["confidence"] == fitted.recipe.confidence)]
    return judge_left_out(items, own, load_table(folder / "traits.csv"), fitted.conformal)
