"""What the report says of each task."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from calipers.metrics.strata import by_stratum, size_bands
from calipers.report import charts, tables
from calipers.report.cases import CaseCard, Cases, worst_first
from calipers.report.methods import QUANTITY, methods_paragraph, provenance
from calipers.report.page import Part, Picture, Section
from calipers.report.panels import panel_rows
from calipers.report.tables import Figures, percent, table
from calipers.settings.tasks import UNITS, TaskName

_MOST_CASES = 30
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

    task: TaskName
    is_phantom: bool
    default: str
    methods: dict[str, Figures]
    plots: dict[str, dict[str, pd.DataFrame]]
    studies: dict[str, Study]
    panels: dict[str, Panels]
    judged: pd.DataFrame  # The default method's test items, with their bounds and reasons
    previews: dict[str, dict[str, str]]
    card: dict[str, Any]  # The saved model's model.json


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
    parts += [
        _cases(results),
        provenance(results.card),
        methods_paragraph(results.card, results.methods[results.default]),
    ]
    return Section(QUANTITY[results.task], warnings, parts)


def _intervals(results: Results, caption: str, prefix: str) -> Iterator[Part]:
    figures = results.methods[results.default]
    levels = percent(figures["confidence"]), percent(figures["confidence_raw"])
    yield table(f"{caption}. Conformal intervals at {levels[0]}", results.methods, tables.CONFORMAL, prefix)
    caption = f"The same with raw intervals, and with the counting paper's affine calibration, at {levels[1]}"
    yield table(caption, results.methods, tables.PAPER_INTERVALS, prefix)


def _strata(results: Results, extent: str, items: str) -> Iterator[Part]:
    rows, confidence = results.judged.query("extent == @extent"), results.methods[results.default]["confidence"]
    caption = f"Coverage of {items} by their true size. The promise is for all together, not for each band"
    yield table(caption, by_stratum(rows, size_bands(rows["truth"]), confidence), tables.STRATA, first="Truth")
    if rows["site"].any():
        sites = by_stratum(rows, rows["site"].replace("", "Not given"), confidence)
        yield table(f"Coverage of {items} by site", sites, tables.STRATA, first="Site")
    else:
        yield "The data names no sites. A `site` column in its CSV gives coverage for each."


def _cases(results: Results) -> Cases:
    confidence = results.methods[results.default]["confidence"]
    cards = [
        CaseCard(
            **{name: row[name] for name in ("case", "estimate", "reason", "doubt", "truth")},
            lower=row["lower_conformal"],
            upper=row["upper_conformal"],
            unit=UNITS[results.task],
            confidence=confidence,
            reliable=not row["unfamiliar"],
            previews=results.previews[row["case"]],
        )
        for row in results.judged.query("extent == 'whole'").to_dict("records")
    ]
    return worst_first(cards, _MOST_CASES)


def _counts(results: Results) -> Iterator[Part]:
    methods, figures = results.methods, results.methods[results.default]
    plane, whole = ("tile", "image") if results.task == "cells" else ("slice", "scan")
    yield f"The saved model is {results.default}."
    for name, prefix in ((plane, ""), (whole, "image_")):
        caption = (
            f"By {name}: {figures[f'{prefix}items']} of them, with a true mean of {figures[f'{prefix}mean_truth']:.2f}"
        )
        yield from _intervals(results, caption, prefix)
    yield from _strata(results, "plane", f"{plane}s")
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
    yield from _intervals(results, "Volume in mL", "volume_")
    yield from _strata(results, "whole", "scans")
    yield table("The review flag, in scans, and the outer mask", methods, tables.REVIEW)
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
