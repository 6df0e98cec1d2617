"""Choose what prediction needs besides weights: what counts as an object, and the usual colours and scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from calipers.calibration.familiarity import knows_only_grey_fluorescence, traits_in
from calipers.counting.cells import as_trained_on
from calipers.counting.counter import Counter
from calipers.counting.lesions import LEAST_MM3
from calipers.counting.palette import colours_of, fit_palette
from calipers.counting.peaks import PEAKED, candidate_rules
from calipers.counting.zoom import Look, background_of, fit_scales, has_scale, look_at
from calipers.datasets.cases import Case
from calipers.datasets.labelled import read_cell_case
from calipers.evaluation.counts import candidate_errors, least_volume_errors
from calipers.evaluation.items import Measured
from calipers.imaging.micrographs import read_micrograph
from calipers.settings.data import Background
from calipers.settings.methods import PeakRule, Recipe
from calipers.stages.common.job import Job
from calipers.stages.common.measuring import load_networks, measure
from calipers.stages.common.parts import cases_in
from calipers.stages.common.workers import run_all

_Looks = dict[str, list[tuple[Background, Look]]]  # By method


@dataclass(frozen=True)
class HeldOut:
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

    def looks(self) -> _Looks:
        """For each method whose networks can tell the scale."""
        counters = {name: Counter(own, self.recipes[name]) for name, own in load_networks(self.job, self.fold).items()}
        looks: _Looks = {name: [] for name in counters if has_scale(counters[name])}
        for case in cases_in(self.job, self.planes):
            for name, own in looks.items():
                given = read_micrograph(case.image, self.recipes[name].tiles.finds_levels)
                image = as_trained_on(counters[name], given)
                own.append((background_of(image), look_at(counters[name], image)))
        return looks


def fit_recipes(job: Job, unseen: pd.DataFrame, learned_from: pd.DataFrame) -> tuple[dict[str, Recipe], list[HeldOut]]:
    """The recipes for new cases; and the `unseen` planes in parts, each with recipes that it had no say in."""
    task = job.task
    tint = {"drops_tint": knows_only_grey_fluorescence(traits_in(learned_from))}
    recipes = {name: job.recipe(name).model_copy(update=tint) for name in task.methods}
    if task.split.cross_fits:
        parts = [HeldOut(job, unseen[unseen["fold"] == k], k, recipes) for k in range(unseen["fold"].max() + 1)]
    else:
        # Rules are chosen leaving out one patient at a time.
        units = unseen.groupby("unit") if _candidates(job) else [("", unseen)]
        parts = [HeldOut(job, planes, None, recipes) for _, planes in units]
    if _candidates(job):
        recipes, parts = _choose_rules(job, parts)
    if getattr(task.prediction, "matches_colours", False):
        recipes, parts = _add_palettes(cases_in(job, learned_from), recipes, parts)
    if getattr(task.prediction, "matches_scale", False):
        recipes, parts = _add_scales(job, recipes, parts)
    return recipes, parts


def _candidates(job: Job) -> dict[str, dict[str, Sequence[PeakRule | float]]]:
    """What counts as an object is chosen on held-out cases. By method, and by the field of its recipe."""
    if getattr(job.task.prediction, "drops_specks", False):
        return {name: {"least_mm3": LEAST_MM3} for name in job.task.methods}
    return {
        name: dict.fromkeys(("suppression", "whole_suppression"), candidate_rules(method.readout))
        for name, method in job.task.methods.items()
        if method.readout in PEAKED
    }


def _choose_rules(job: Job, parts: list[HeldOut]) -> tuple[dict[str, Recipe], list[HeldOut]]:
    """New cases get the rules that suit all the parts best. Each part gets those that suit the others."""
    errors = run_all(job, HeldOut.rule_errors, parts)

    def chosen_on(counted: list[dict[str, np.ndarray]]) -> dict[str, Recipe]:
        recipes = dict(parts[0].recipes)
        for name, fields in _candidates(job).items():
            bests = np.sum([own[name] for own in counted], axis=0).argmin(1)
            chosen = {field: rules[best] for (field, rules), best in zip(fields.items(), bests, strict=True)}
            recipes[name] = recipes[name].model_copy(update=chosen)
        return recipes

    others = _others(errors)
    return chosen_on(errors), [replace(part, recipes=chosen_on(own)) for part, own in zip(parts, others, strict=True)]


def _add_palettes(
    cases: list[Case], recipes: dict[str, Recipe], parts: list[HeldOut]
) -> tuple[dict[str, Recipe], list[HeldOut]]:
    """New cases get the palette of all these. Each part gets that of the others."""
    finds_levels = next(iter(recipes.values())).tiles.finds_levels
    colours = {case.name: found for case in cases if (found := colours_of(*read_cell_case(case, finds_levels)))}

    def added(recipes: dict[str, Recipe], unseen: set[str]) -> dict[str, Recipe]:
        palette = fit_palette([found for name, found in colours.items() if name not in unseen])
        return {name: recipe.model_copy(update={"palette": palette}) for name, recipe in recipes.items()}

    own = [replace(part, recipes=added(part.recipes, set(part.planes["case"]))) for part in parts]
    return added(recipes, set()), own


def _add_scales(job: Job, recipes: dict[str, Recipe], parts: list[HeldOut]) -> tuple[dict[str, Recipe], list[HeldOut]]:
    """New cases get the scales of all the parts. Each part gets those of the others."""
    looks = run_all(job, HeldOut.looks, parts)

    def added(recipes: dict[str, Recipe], counted: list[_Looks]) -> dict[str, Recipe]:
        scales = {name: fit_scales([look for own in counted for look in own[name]]) for name in counted[0]}
        return recipes | {name: recipes[name].model_copy(update={"scales": own}) for name, own in scales.items()}

    pairs = zip(parts, _others(looks), strict=True)
    return added(recipes, looks), [replace(part, recipes=added(part.recipes, others)) for part, others in pairs]


def _others[Found](found: list[Found]) -> list[list[Found]]:
    """For each, the rest. A lone one stands for itself."""
    return [found[:index] + found[index + 1 :] or found for index in range(len(found))]
