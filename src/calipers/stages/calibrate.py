"""Run every method on cases that its networks haven't seen, calibrate it there, and save the default model."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from calipers import __version__
from calipers.bundles.model import CARD, Card, Provenance, case_mark, save_model
from calipers.calibration.familiarity import TRAIT, knows_only_grey_fluorescence, traits_in
from calipers.calibration.held_out import Calibration
from calipers.calibration.scaling import fit_scalings
from calipers.counting.counter import Counter
from calipers.counting.lesions import LEAST_MM3
from calipers.counting.palette import colours_of, fit_palette
from calipers.counting.peaks import PEAKED, candidate_rules
from calipers.datasets.cases import Case
from calipers.datasets.labelled import read_cell_case
from calipers.evaluation.counts import candidate_errors, least_volume_errors
from calipers.evaluation.items import Measured
from calipers.settings.methods import PeakRule, Recipe
from calipers.stages.common.compute import set_up
from calipers.stages.common.fitted import Fitted, save_fitted
from calipers.stages.common.job import Job
from calipers.stages.common.measuring import load_networks, measure, write_part
from calipers.stages.common.parts import cases_in
from calipers.stages.common.tables import load_part, load_table, write_table
from calipers.stages.common.workers import run_all


@dataclass(frozen=True)
class _HeldOut:
    """Rows of the split that had no bearing on the weights of `fold`'s networks, or else of the main ones."""

    job: Job
    planes: pd.DataFrame
    fold: int | None
    recipes: dict[str, Recipe]

    def measure(self) -> Measured:
        return measure(self.job, self.planes, load_networks(self.job, self.fold), self.recipes)

    def rule_errors(self) -> dict[str, np.ndarray]:
        """For each method with `_candidates`: the errors (fields, candidates)."""
        errors_of = least_volume_errors if self.job.name == "lesions" else candidate_errors
        networks, cases = load_networks(self.job, self.fold), cases_in(self.job, self.planes)
        by_maps: dict[tuple[str, ...], np.ndarray] = {}
        errors = {}
        for name in _candidates(self.job):
            method = self.recipes[name].method
            maps = (method.network, method.sampler, method.readout)  # Methods that differ only in their interval
            if maps not in by_maps:
                counter = Counter(networks[name], self.recipes[name])
                by_maps[maps] = np.sum([errors_of(case, counter) for case in cases], axis=0)
            errors[name] = by_maps[maps]
        return errors


def run(job: Job) -> None:
    set_up(job.threads)
    shutil.rmtree(job.checkpoints, ignore_errors=True)  # By now dvc.lock has recorded every training
    task, main = job.task, load_networks(job)
    train, validation = load_part(job, "train"), load_part(job, "validation")
    known = pd.concat([train, validation], ignore_index=True)
    learned_from = known if task.split.cross_fits else train
    tint = {"drops_tint": knows_only_grey_fluorescence(traits_in(learned_from))}
    recipes = {name: job.recipe(name).model_copy(update=tint) for name in task.methods}
    if task.split.cross_fits:
        parts = [_HeldOut(job, known[known["fold"] == k], k, recipes) for k in range(known["fold"].max() + 1)]
    else:
        # Rules are chosen leaving out one patient at a time.
        units = validation.groupby("unit") if _candidates(job) else [("", validation)]
        parts = [_HeldOut(job, planes, None, recipes) for _, planes in units]
    if _candidates(job):
        recipes, parts = _choose_rules(job, parts)
    if getattr(task.prediction, "matches_colours", False):
        recipes, parts = _add_palettes(cases_in(job, learned_from), recipes, parts)
    held_out = Measured.joined(run_all(job, _HeldOut.measure, parts))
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


def _candidates(job: Job) -> dict[str, dict[str, Sequence[PeakRule | float]]]:
    """What counts as an object is chosen on held-out cases. By method, and by the field of its recipe."""
    if getattr(job.task.prediction, "drops_specks", False):
        return {name: {"least_mm3": LEAST_MM3} for name in job.task.methods}
    return {
        name: dict.fromkeys(("suppression", "whole_suppression"), candidate_rules(method.readout))
        for name, method in job.task.methods.items()
        if method.readout in PEAKED
    }


def _choose_rules(job: Job, parts: list[_HeldOut]) -> tuple[dict[str, Recipe], list[_HeldOut]]:
    """New cases get the rules that suit all the parts best. Each part gets those that suit the others."""
    errors = run_all(job, _HeldOut.rule_errors, parts)

    def chosen_on(counted: list[dict[str, np.ndarray]]) -> dict[str, Recipe]:
        recipes = dict(parts[0].recipes)
        for name, fields in _candidates(job).items():
            bests = np.sum([own[name] for own in counted], axis=0).argmin(1)
            chosen = {field: rules[best] for (field, rules), best in zip(fields.items(), bests, strict=True)}
            recipes[name] = recipes[name].model_copy(update=chosen)
        return recipes

    others = [errors[:index] + errors[index + 1 :] or errors for index in range(len(parts))]
    return chosen_on(errors), [replace(part, recipes=chosen_on(own)) for part, own in zip(parts, others, strict=True)]


def _add_palettes(
    cases: list[Case], recipes: dict[str, Recipe], parts: list[_HeldOut]
) -> tuple[dict[str, Recipe], list[_HeldOut]]:
    """New cases get the palette of all these. Each part gets that of the others."""
    colours = {case.name: found for case in cases if (found := colours_of(*read_cell_case(case))) is not None}

    def added(recipes: dict[str, Recipe], unseen: set[str]) -> dict[str, Recipe]:
        palette = fit_palette([found for name, found in colours.items() if name not in unseen])
        return {name: recipe.model_copy(update={"palette": palette}) for name, recipe in recipes.items()}

    own = [replace(part, recipes=added(part.recipes, set(part.planes["case"]))) for part in parts]
    return added(recipes, set()), own
