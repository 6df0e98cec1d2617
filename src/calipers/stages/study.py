"""One study of the default tumour method. The row is its name in `tumour.studies`."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calipers.bundles.trained import Trained, load_trained
from calipers.datasets.labelled import read_tumour_case
from calipers.segmentation import studies
from calipers.segmentation.scoring import Reference
from calipers.settings.tasks import TumourTask
from calipers.stages.common.compute import set_up
from calipers.stages.common.job import Job
from calipers.stages.common.parts import cases_in
from calipers.stages.common.tables import load_part, write_metrics, write_table

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    set_up(job.threads)
    task = job.task
    assert isinstance(task, TumourTask)
    trained = load_trained(job.network(task.prediction.default))
    study = {"posterior": _posterior, "draws": _draws, "degradation": _degradation}[job.row]
    steps = study(job, task, trained)
    write_table(steps, job.result("tables", f"{job.row}/summary.csv"))
    plots = dict(list(steps.groupby("kind"))) if "kind" in steps else {job.row: steps}
    for name, rows in plots.items():
        write_table(rows, job.result("plots", f"{job.row}/{name}.csv"))
    figures: dict[Any, Any] = steps.select_dtypes("number").to_dict("index")
    write_metrics(
        {"data": job.origin, "default": task.prediction.default, **figures}, Path("metrics", f"tumour-{job.row}.json")
    )


def _references(job: Job, task: TumourTask, part: str, step: int) -> Iterator[tuple[str, Reference]]:
    cases = cases_in(job, load_part(job, part))
    for number, case in enumerate(cases, start=1):
        yield case.name, studies.thinned(*read_tumour_case(case), step, task.prepare)
        log.info("scan %d/%d", number, len(cases))


def _posterior(job: Job, task: TumourTask, trained: Trained) -> pd.DataFrame:
    spreads = studies.posterior_spreads(trained.members[0])
    return spreads.set_axis([f"layer_{layer}" for layer in spreads["layer"]])


def _draws(job: Job, task: TumourTask, trained: Trained) -> pd.DataFrame:
    study = task.studies.draws
    assert study is not None
    references = _references(job, task, "validation", study.slice_step)
    # Each scan has draws of its own, so that the mean over scans steadies the figure.
    cases = pd.concat(
        studies.estimate_variances(reference, trained.members, study, job.params.seed + number)
        for number, (_, reference) in enumerate(references)
    )
    means = cases.groupby("draws").mean().reset_index()
    return means.set_axis([f"draws_{count}" for count in means["draws"]])


def _degradation(job: Job, task: TumourTask, trained: Trained) -> pd.DataFrame:
    study = task.studies.degradation
    assert study is not None
    draws = trained.draws(job.recipe(task.prediction.default))
    rows, panels = [], {}
    for case, reference in _references(job, task, "test", study.slice_step):
        scores, pictures = zip(
            *studies.climb_ladders(reference, draws, study, job.params.seed, task.prediction.mask), strict=True
        )
        rows += [{"case": case, **step} for step in scores]
        panels[case] = np.stack(pictures)
    steps = pd.DataFrame(rows)
    clean = steps.drop_duplicates("case").sort_values(["dice", "case"])
    median_case = clean["case"].iloc[len(clean) // 2]
    folder = job.result("tables", "degradation")
    write_table(steps, folder / "cases.csv")
    write_table(steps[steps["case"] == median_case], folder / "panels.csv")
    np.savez_compressed(folder / "panels.npz", *panels[median_case])
    means = studies.summarise_ladders(steps)
    return means.set_axis(
        [
            f"{kind}_{severity:g}".replace(".", "_")
            for kind, severity in zip(means["kind"], means["severity"], strict=True)
        ]
    )
