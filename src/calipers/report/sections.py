"""What the report says of each task."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from calipers.report import charts, tables
from calipers.report.page import Part, Picture, Section
from calipers.report.panels import panel_rows
from calipers.report.tables import Figures, table

_PANEL_NOTE = "Each shows the slice with the most tumour."


@dataclass(frozen=True)
class Panels:
    rows: pd.DataFrame
    pictures: list[np.ndarray]


@dataclass(frozen=True)
class Study:
    figures: dict[str, Figures]
    summary: pd.DataFrame


@dataclass(frozen=True)
class Results:
    """One task's files. `plots` is by kind, and then by method or network."""

    task: str
    is_phantom: bool
    default: str
    methods: dict[str, Figures]
    plots: dict[str, dict[str, pd.DataFrame]]
    studies: dict[str, Study]
    panels: dict[str, Panels]


def section(results: Results) -> Section:
    warnings = []
    if results.is_phantom:
        warnings.append(
            "These figures come from phantoms. They show that the pipeline runs, and say nothing of real images."
        )
    if leaked := results.methods[results.default]["patients_on_both_sides"]:
        warnings.append(
            f"{leaked} patients lie in more than one part of the split, so these figures and their confidence "
            "intervals are better than a new patient can expect."
        )
    parts = [*(_tumour(results) if results.task == "tumour" else _counts(results))]
    parts.append(Picture(f"{results.task}-curves", "Training curves", charts.curves(results.plots["curves"])))
    return Section(
        {"tumour": "Tumour volume", "cells": "Cell count", "lesions": "Lesion count"}[results.task], warnings, parts
    )


def _counts(results: Results) -> Iterator[Part]:
    methods, figures = results.methods, results.methods[results.default]
    plane, whole = ("tile", "image") if results.task == "cells" else ("slice", "scan")
    yield (
        f"The saved model is {results.default}. Intervals are at {figures['confidence']:.0%}, "
        "calibrated affinely on the validation part."
    )
    for name, prefix in ((plane, ""), (whole, "image_")):
        caption = (
            f"By {name}: {figures[f'{prefix}items']} of them, with a true mean of {figures[f'{prefix}mean_truth']:.2f}"
        )
        yield table(caption, methods, tables.INTERVALS, prefix)
    if results.task == "lesions":
        yield table("Lesions found, in 3D", methods, tables.DETECTION)
    figure = charts.intervals(results.plots["intervals"], results.task.capitalize(), f"{plane}s")
    yield Picture(f"{results.task}-intervals", f"Each {plane}'s true count within its calibrated interval", figure)


def _tumour(results: Results) -> Iterator[Part]:
    methods, default = results.methods, results.default
    yield f"The saved model is {default}. Pictures and studies are of that model."
    yield table(f"Overlap with the truth, over {methods[default]['volume_items']} scans", methods, tables.OVERLAP)
    cases = results.panels["test"]
    labels = [f"{row['rank'].capitalize()}: Dice {row['dice']:.2f}\n{row['case']}" for _, row in cases.rows.iterrows()]
    yield Picture(
        "tumour-cases",
        f"The best, median and worst scan. {_PANEL_NOTE}",
        panel_rows(cases.pictures, labels, list(cases.rows["aspect"])),
    )
    yield table(
        f"Volume in mL, with intervals at {methods[default]['confidence']:.0%}", methods, tables.INTERVALS, "volume_"
    )
    figure = charts.intervals({default: results.plots["intervals"][default]}, "mL", "scans")
    yield Picture("tumour-intervals", "Each scan's true volume within its calibrated interval", figure)
    yield table(
        "Quality of the uncertainty. The null is an all-zero map, which drops no voxel", methods, tables.QUALITY
    )
    yield Picture(
        "tumour-reliability",
        "Reliability: a calibrated method follows the diagonal",
        charts.reliability(results.plots["reliability"]),
    )
    yield table(
        "Finding failures: a high Spearman correlation with Dice and a low area (AURC) are good",
        methods,
        tables.FAILURES,
    )
    yield Picture("tumour-risk", "Risk against coverage", charts.risk(results.plots["risk"][default]))
    if study := results.studies.get("posterior"):
        yield Picture(
            "tumour-posterior", "The posterior's spread, before and after training", charts.posterior(study.summary)
        )
    if study := results.studies.get("draws"):
        yield Picture(
            "tumour-draws",
            "How the estimates steady with more draws, on the validation part",
            charts.draws(study.summary),
        )
    if study := results.studies.get("degradation"):
        yield from _degradation(study, results.panels["degradation"])


def _degradation(study: Study, panels: Panels) -> Iterator[Part]:
    yield Picture(
        "tumour-degradation", "Dice and uncertainty as the scans are degraded", charts.degradation(study.summary)
    )
    names = [f"{row['kind']} {row['severity']:g}" for _, row in study.summary.iterrows()]
    yield table(
        "Each step of each ladder",
        dict(zip(names, study.figures.values(), strict=True)),
        tables.DEGRADATION,
        first="Step",
    )
    for kind, rows in panels.rows.groupby("kind", sort=False):
        labels = [f"{row['severity']:g}: Dice {row['dice']:.2f}" for _, row in rows.iterrows()]
        figure = panel_rows(
            [panels.pictures[index] for index in rows.index], labels, list(rows["aspect"]), same_window=True
        )
        yield Picture(f"tumour-{kind}", f"The median scan. {charts.LADDER_LABELS[str(kind)]}", figure)
