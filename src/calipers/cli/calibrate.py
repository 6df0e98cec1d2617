"""`calipers calibrate`."""

import argparse
from functools import partial

from tqdm import tqdm

from calipers.bundles.model import save_model
from calipers.calibration.conformal import groups_needed
from calipers.errors import InputError
from calipers.models.model import Model
from calipers.models.recalibration import Recalibration, recalibrate
from calipers.networks.hardware import keep_freed_memory
from calipers.report.tables import percent
from calipers.settings.tasks import UNITS


def run(arguments: argparse.Namespace) -> int:
    keep_freed_memory()
    if arguments.out.exists() and (arguments.out.is_file() or any(arguments.out.iterdir())):
        raise InputError(f"{arguments.out}: already exists; choose a new folder for --out, or remove it")
    model = Model.load(arguments.model)
    done = recalibrate(model, arguments.data, partial(tqdm, unit="case", disable=None, leave=False))
    save_model(done.card, model.trained, arguments.out.resolve())
    print("\n".join([*_summary(done), f"Wrote {arguments.out}"]))
    return 0


def _summary(done: Recalibration) -> list[str]:
    cases, calibration, unit = done.cases, done.calibration, UNITS[done.card.task]
    error = cases["estimate"] - cases["truth"]
    relative = f" ({error.sum() / cases['truth'].sum():+.1%})" if cases["truth"].any() else ""
    lines = [f"Left out, as the model was trained on them: {', '.join(done.trained_on)}"] * bool(done.trained_on)
    lines += [
        f"{len(cases)} cases in {calibration.groups} independent groups, with a true mean of "
        f"{cases['truth'].mean():.1f} {unit}",
        f"Bias: {error.mean():+.1f} {unit}{relative}. Mean absolute error: {error.abs().mean():.1f}",
    ]
    for label, figures in (("before", done.before), ("after, by leave-one-out", done.after)):
        width = f", mean width {figures['width_site']:.1f}" if "width_site" in figures else ""
        lines.append(
            f"Coverage {label}: {figures['covered_site']} of {len(cases)} at {percent(figures['confidence'])} "
            f"(95% CI {figures['coverage_site_low']:.2f} to {figures['coverage_site_high']:.2f}){width}"
        )
    if calibration.confidence < calibration.asked:
        needed = groups_needed(calibration.asked)
        lines.append(
            f"Intervals are at {percent(calibration.confidence)}: {percent(calibration.asked)} needs {needed} groups"
        )
    if done.card.task == "tumour" and calibration.outer is None:
        lines.append("The new model makes no outer mask: that needs masks to calibrate on")
    return lines
