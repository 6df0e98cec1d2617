"""Turn one part's measurements into its metrics file and its plots. The row is the part."""

from pathlib import Path
from typing import Any

from calipers.calibration.scaling import with_bounds
from calipers.metrics.items import item_figures
from calipers.metrics.segmentation import overlap_figures, reliability_curves, risk_curves, uncertainty_figures
from calipers.stages.common.fitted import load_fitted
from calipers.stages.common.job import Job
from calipers.stages.common.tables import load_table, write_metrics, write_table

_PLOTTED = ["position", "truth", "estimate", "lower_affine", "upper_affine"]


def run(job: Job) -> None:
    part, default = job.row, job.task.prediction.default
    tables, plots = job.result("tables", part), job.result("plots", part)
    measured = load_table(tables / "items.csv")
    metrics: dict[str, Any] = {"data": job.origin, "default": default}
    for name, fitted in load_fitted(job).items():
        items = with_bounds(measured[measured["method"] == name], fitted.scalings)
        confidence = fitted.recipe.confidence
        metrics[name] = item_figures(items, confidence, "volume_" if job.name == "tumour" else "image_")
        finest = items[(items["confidence"] == confidence) & (items["extent"] == fitted.scalings[0].extent)]
        ordered = finest.sort_values(["truth", "case", "index"]).assign(position=range(1, len(finest) + 1))
        write_table(ordered[_PLOTTED], plots / "intervals" / f"{name}.csv")
        if job.name == "tumour":
            bins = load_table(tables / "reliability.csv").query("method == @name")
            metrics[name] = overlap_figures(items) | uncertainty_figures(items, bins) | metrics[name]
            write_table(risk_curves(items), plots / "risk" / f"{name}.csv")
            write_table(reliability_curves(bins), plots / "reliability" / f"{name}.csv")
    write_metrics(metrics, Path("metrics", f"{job.name}.json" if part == "test" else f"{job.name}-{part}.json"))
