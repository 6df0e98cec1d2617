"""Gather every task's results into one page."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from calipers.report.page import write_page
from calipers.report.sections import Panels, Results, Study, section
from calipers.settings.params import Params
from calipers.settings.tasks import CountingTask, TumourTask
from calipers.stages.common.job import Job
from calipers.stages.common.tables import load_table


def run(params: Params) -> None:
    sections = [section(_results(Job(params, name))) for name in params.tasks]
    write_page(sections, Path("results", "report.html"), Path("results", "figures"))


def _metrics(name: str) -> dict[str, Any]:
    """The rows of a metrics file, without its `data` and `default`."""
    values = json.loads(Path("metrics", f"{name}.json").read_bytes())
    return {key: figures for key, figures in values.items() if isinstance(figures, dict)}


def _results(job: Job) -> Results:
    task, methods = job.task, _metrics(job.name)
    networks = [*task.networks, *(task.arms if isinstance(task, CountingTask) else ())]
    plots = {"curves": {name: load_table(job.result("plots", f"curves/{name}.csv")) for name in networks}}
    for kind in job.result("plots", "test").iterdir():
        if kind.is_dir():
            plots[kind.name] = {name: load_table(kind / f"{name}.csv") for name in methods}
    names = sorted(task.studies.model_fields_set) if isinstance(task, TumourTask) else []
    studies = {
        name: Study(_metrics(f"tumour-{name}"), load_table(job.result("tables", f"{name}/summary.csv")))
        for name in names
    }
    panels = {}
    for name in ("test", *names):
        folder = job.result("tables", name)
        if (folder / "panels.npz").exists():
            with np.load(folder / "panels.npz") as arrays:
                panels[name] = Panels(load_table(folder / "panels.csv"), list(arrays.values()))
    judged = load_table(job.result("plots", "test/judged.csv"))
    previews = json.loads(job.result("tables", "test/previews.json").read_bytes())
    card = json.loads(job.result("tables", "validation/model.json").read_bytes())
    default = task.prediction.default
    return Results(job.name, task.data is None, default, methods, plots, studies, panels, judged, previews, card)
