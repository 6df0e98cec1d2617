"""Run every method on the validation part, fit its calibration there, and save the default model."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np

from calipers.bundles.model import Card, Provenance, save_model
from calipers.bundles.trained import Trained
from calipers.calibration.scaling import fit_scalings
from calipers.counting.cells import sample_tile
from calipers.counting.counter import Counter
from calipers.counting.readouts import choose_suppression
from calipers.datasets.labelled import read_cell_case
from calipers.evaluation.counts import labelled_tiles
from calipers.settings.methods import Recipe, Suppression
from calipers.stages.common.compute import set_up
from calipers.stages.common.fitted import Fitted, save_fitted
from calipers.stages.common.job import Job
from calipers.stages.common.measuring import load_networks, measure_part
from calipers.stages.common.parts import load_cases, load_part
from calipers.stages.common.tables import load_table


def run(job: Job) -> None:
    set_up(job.threads)
    networks = load_networks(job)
    recipes = _recipes(job, networks)
    measure_part(job, "validation", networks, recipes)
    items = load_table(job.result("tables", "validation/items.csv"))
    fitted = {
        name: Fitted(
            recipe=recipe, scalings=fit_scalings(items[items["method"] == name], recipe.method.interval == "percentage")
        )
        for name, recipe in recipes.items()
    }
    save_fitted(job, fitted)
    default = job.task.prediction.default
    provenance = Provenance(
        method=default,
        data=job.origin,
        cases={part: load_part(job, part)["case"].nunique() for part in ("train", "validation")},
        versions={package: version(package) for package in ("calipers", "torch")},
    )
    card = Card(
        task=job.name,
        network=networks[default].design,
        prediction=recipes[default],
        calibration=fitted[default].scalings,
        provenance=provenance,
    )
    save_model(card, networks[default], Path("models", job.name))


def _recipes(job: Job, networks: dict[str, Trained]) -> dict[str, Recipe]:
    task, recipes = job.task, {}
    suppressions: dict[tuple[str, str], Suppression] = {}
    for name, method in task.methods.items():
        recipe = Recipe(
            method=method,
            prepare=task.prepare,
            confidence=task.prediction.confidence,
            draws=task.prediction.draws,
            seed=job.params.seed,
        )
        if method.readout == "distance":
            maps = (method.network, method.sampler)
            if maps not in suppressions:
                suppressions[maps] = choose_suppression(_distance_maps(job, Counter(networks[name], recipe)))
            recipe = recipe.model_copy(update={"suppression": suppressions[maps]})
        recipes[name] = recipe
    return recipes


def _distance_maps(job: Job, counter: Counter) -> Iterator[tuple[np.ndarray, int]]:
    for case in load_cases(job, "validation"):
        for tile, truth in labelled_tiles(*read_cell_case(case), job.task.prepare.size):
            yield sample_tile(counter, tile).maps["distance"], truth
