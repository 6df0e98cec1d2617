"""Run every method of a task over one part of its cases."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from calipers.bundles.trained import Trained, load_trained
from calipers.counting.counter import Counter
from calipers.datasets.layouts import Case
from calipers.evaluation.counts import measure_cells, measure_lesions
from calipers.evaluation.items import Measured
from calipers.evaluation.tumour import measure_tumours
from calipers.networks.sampling import make_draws
from calipers.settings.methods import Recipe
from calipers.stages.common.job import Job
from calipers.stages.common.parts import load_cases, load_part
from calipers.stages.common.tables import write_table


def load_networks(job: Job) -> dict[str, Trained]:
    """By the name of the method."""
    names = {method.network for method in job.task.methods.values()}
    networks = {name: load_trained(job.work / "networks" / name) for name in names}
    return {name: networks[method.network] for name, method in job.task.methods.items()}


def measure_part(job: Job, part: str, networks: Mapping[str, Trained], recipes: Mapping[str, Recipe]) -> None:
    """Write results/tables/<task>/<part>."""
    planes = load_part(job, part)
    measured = _measure(job, load_cases(job, part), planes, networks, recipes)
    items = pd.DataFrame(measured.items).assign(
        patients_on_both_sides=planes["patients_on_both_sides"].iloc[0],
        # Scattered slices of patients that were trained on say nothing of a new patient's volume.
        independent=job.task.split.by != "slice",
    )
    folder = job.result("tables", part)
    write_table(items, folder / "items.csv")
    if measured.reliability:
        write_table(pd.concat(measured.reliability), folder / "reliability.csv")
        ranked = items[items["method"] == job.task.prediction.default].sort_values(["dice", "case"])
        shown = ranked.iloc[[-1, len(ranked) // 2, 0]].assign(rank=["best", "median", "worst"])
        write_table(shown[["rank", "case", "dice", "aspect"]], folder / "panels.csv")
        np.savez_compressed(folder / "panels.npz", *(measured.panels[case] for case in shown["case"]))


def _measure(
    job: Job, cases: list[Case], planes: pd.DataFrame, networks: Mapping[str, Trained], recipes: Mapping[str, Recipe]
) -> Measured:
    default = job.task.prediction.default
    recipe = recipes[default]
    if job.name == "tumour":
        draws = {name: make_draws(trained.members, recipe.draws, recipe.seed) for name, trained in networks.items()}
        slices = {str(case): rows["index"].to_numpy() for case, rows in planes.groupby("case")}
        return measure_tumours(cases, draws, recipe, default, slices if job.task.split.by == "slice" else {})
    counters = {name: Counter(trained, recipes[name]) for name, trained in networks.items()}
    if job.name == "cells":
        return measure_cells(cases, counters, recipe.prepare.size)
    return measure_lesions(cases, counters, recipe.slices)
