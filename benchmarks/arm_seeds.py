"""The two arm losses over their seeds: test figures, and how steadily each trained.

Run with `python benchmarks/arm_seeds.py DIR`, where DIR is a cells-seeds run of real_data.sh.
"""

import json
import sys
from pathlib import Path

import pandas as pd

FIGURES = ("mae", "covered_raw", "width_raw", "covered_affine", "width_affine", "score_affine")


def arm_figures(project: Path, name: str) -> dict[str, float]:
    metrics = json.loads((project / "metrics/cells.json").read_text())[name]
    curves = pd.read_csv(project / "results/plots/cells/curves" / f"{name}.csv")
    # The first epochs are a descent from the initial width, under either loss.
    width = curves["validation_width"].iloc[2:]
    steps = (width.diff().abs() / width.mean()).dropna()
    return {key: metrics[key] for key in FIGURES} | {"mean_step": steps.mean(), "largest_step": steps.max()}


if __name__ == "__main__":
    for loss in ("proposed", "quality_driven"):
        table = pd.DataFrame([arm_figures(Path(sys.argv[1]), loss + suffix) for suffix in ("", "_1", "_2")])
        print(f"\n{loss}, by seed\n{pd.concat([table, table.agg(['mean', 'std'])]).round(3).to_string()}")
