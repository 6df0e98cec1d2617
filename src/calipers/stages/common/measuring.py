"""Run every method of a task over some of its cases, and write what they measured."""

import json
import logging
from collections.abc import Mapping

import numpy as np
import pandas as pd

from calipers.bundles.trained import Trained, load_trained
from calipers.evaluation.items import Measured
from calipers.evaluation.methods import Methods
from calipers.settings.methods import Recipe
from calipers.stages.common.job import Job
from calipers.stages.common.parts import cases_in
from calipers.stages.common.tables import write_table

log = logging.getLogger(__name__)


def load_networks(job: Job, fold: int | None = None) -> dict[str, Trained]:
    """By the name of the method: the main networks, or those that didn't see `fold`."""
    names = {method.network for method in job.task.methods.values()}
    networks = {name: load_trained(job.network(name, fold)) for name in names}
    return {name: networks[method.network] for name, method in job.task.methods.items()}


def measure(job: Job, planes: pd.DataFrame, networks: Mapping[str, Trained], recipes: Mapping[str, Recipe]) -> Measured:
    """The cases of these rows of the split. Under a split by slice, just those slices."""
    methods, by_slice = Methods(job.name, networks, recipes, job.task.prediction.default), job.task.split.by == "slice"
    parts = []
    for case in cases_in(job, planes):
        slices = planes.loc[planes["case"] == case.name, "index"].to_numpy()
        parts.append(methods.measure(case, slices if by_slice else None))
        log.info("measured %s", case.name)
    measured = Measured.joined(parts)
    for row in measured.items:
        # Scattered slices of patients that were trained on say nothing of a new patient's volume.
        row |= {"patients_on_both_sides": planes["patients_on_both_sides"].iloc[0], "independent": not by_slice}
    return measured


def write_part(job: Job, part: str, measured: Measured) -> None:
    """Write results/tables/<task>/<part>."""
    folder, items = job.result("tables", part), pd.DataFrame(measured.items)
    write_table(items, folder / "items.csv")
    (folder / "previews.json").write_text(json.dumps(measured.previews))
    if measured.reliability:
        write_table(pd.concat(measured.reliability), folder / "reliability.csv")
        ranked = items[items["method"] == job.task.prediction.default].sort_values(["dice", "case"])
        shown = ranked.iloc[[-1, len(ranked) // 2, 0]].assign(rank=["best", "median", "worst"])
        write_table(shown[["rank", "case", "dice", "aspect"]], folder / "panels.csv")
        np.savez_compressed(folder / "panels.npz", *(measured.panels[case] for case in shown["case"]))
