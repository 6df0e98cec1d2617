"""Run every method on cases that its networks haven't seen, calibrate it there, and save the default model."""

import shutil
from pathlib import Path

import pandas as pd
import torch

from calipers import __version__
from calipers.bundles.model import CARD, Card, Provenance, case_mark, save_model
from calipers.calibration.familiarity import TRAIT, ZOOM
from calipers.calibration.held_out import Calibration
from calipers.calibration.scaling import fit_scalings
from calipers.evaluation.items import Measured
from calipers.stages.common.compute import set_up
from calipers.stages.common.fitted import Fitted, save_fitted
from calipers.stages.common.job import Job
from calipers.stages.common.measuring import load_networks, measure, write_part
from calipers.stages.common.recipes import HeldOut, fit_recipes
from calipers.stages.common.tables import load_part, load_table, write_table
from calipers.stages.common.workers import run_all


def run(job: Job) -> None:
    set_up(job.threads)
    shutil.rmtree(job.checkpoints, ignore_errors=True)  # By now dvc.lock has recorded every training
    task, main = job.task, load_networks(job)
    train, validation = load_part(job, "train"), load_part(job, "validation")
    known = pd.concat([train, validation], ignore_index=True)
    if getattr(task.prediction, "matches_scale", False):
        known[TRAIT + ZOOM] = 1
    learned_from = known if task.split.cross_fits else train
    recipes, parts = fit_recipes(job, known if task.split.cross_fits else validation, learned_from)
    held_out = Measured.joined(run_all(job, HeldOut.measure, parts))
    has_own_validation = task.split.cross_fits and not task.split.ensemble
    write_part(job, "validation", measure(job, validation, main, recipes) if has_own_validation else held_out)
    folder = job.result("tables", "validation")
    write_table(pd.DataFrame(held_out.items), folder / "held_out.csv")
    write_table(known.drop_duplicates("case").filter(regex=f"^(case$|{TRAIT})"), folder / "traits.csv")

    items, unseen = load_table(folder / "items.csv"), load_table(folder / "held_out.csv")
    unseen = unseen[unseen["confidence"] == task.prediction.confidence]
    missed_share = getattr(task.prediction, "missed_share", None)
    fitted = {
        name: Fitted(
            recipe=recipe,
            scalings=fit_scalings(items[items["method"] == name], recipe.method.interval == "percentage"),
            conformal=Calibration.fit(
                unseen[unseen["method"] == name], known, recipe.confidence, job.name != "tumour", missed_share
            ),
        )
        for name, recipe in recipes.items()
    }
    save_fitted(job, fitted)
    default = task.prediction.default
    provenance = Provenance(
        method=default,
        data=job.origin,
        cases={"train": train["case"].nunique(), "validation": validation["case"].nunique()},
        versions={"calipers": __version__, "torch": str(torch.__version__)},
        trained_on=tuple(sorted(set(map(case_mark, learned_from["image_digest"])))),
    )
    card = Card(
        task=job.name,
        network=main[default].design,
        prediction=recipes[default],
        conformal=fitted[default].conformal,
        provenance=provenance,
    )
    save_model(card, main[default], Path("models", job.name))
    shutil.copyfile(Path("models", job.name, CARD), folder / CARD)  # For the report
