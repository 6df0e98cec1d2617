"""The `best` preset, small: from `calipers init` to a measurement."""

import json
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import calipers
from calipers.counting.lesions import LEAST_MM3
from calipers.counting.readouts import component_centres
from calipers.datasets.phantoms.brains import write_tumour_patient
from calipers.datasets.phantoms.tissue import write_tissue_patient
from calipers.report.methods import methods_paragraph
from calipers.settings.params import load_params
from calipers.stages.__main__ import run_stage
from calipers.stages.common.measuring import measure

SMALL = """
    {task}.split.folds=2
    {task}.training.filters=4
    {task}.training.levels=2
    {task}.training.crop=32
    {task}.training.epochs=2
    {task}.training.batch=8
    {task}.training.learning_rate=0.02
"""


def run_stages(project, task, network, method=None):
    names = ("source", "cases", "split", "augment", "train", "calibrate", "measure")
    for stage in [*((name, task, network) for name in names), ("evaluate", task, "test")]:
        run_stage(*stage)
        if stage[0] == "train":  # Further workers would take longer to start than their work takes
            project.set("threads", 1)
    return project.metrics(task)[method or network]


def test_cells_are_learned_from_dots(new_project, tmp_path):
    for number in range(12):
        write_tissue_patient(tmp_path / "data", number, 192, np.random.default_rng(number))
    for path in (tmp_path / "data").glob("GT*/*"):
        dots = np.zeros((192, 192), bool)
        dots[*component_centres(np.asarray(Image.open(path)) > 0).round().astype(int).T] = True
        Image.fromarray(dots).save(path)
    settings = SMALL.format(task="cells") + "threads=1"
    figures = run_stages(new_project(settings, "--cells", tmp_path / "data"), "cells", "centres")
    assert figures["mae"] < 0.3 * figures["mean_truth"] and figures["confidence"] == 0.9
    model, image = calipers.load("models/cells"), np.asarray(Image.open(next(tmp_path.glob("data/Slide*/*"))))
    under_a_cold_lamp = model.predict((image * [0.6, 0.8, 1]).astype(np.uint8))
    assert under_a_cold_lamp.estimate == pytest.approx(model.predict(image).estimate, rel=0.15)
    assert "another stain" in under_a_cold_lamp.reason
    assert list(model.card.prediction.scales) == ["bright"] and model.card.conformal.familiar["zoom"][1] < 2**0.5


def test_an_ensemble_of_folds_reads_two_sequences(new_project, tmp_path):
    for number in range(6):
        write_tumour_patient(tmp_path / "data", number, 32, np.random.default_rng(number))
    # The tumour shows on the second sequence alone.
    for path in (tmp_path / "data").rglob("*_flair*"):
        image = nib.load(path)
        nib.save(image, str(path).replace("_flair", "_t1ce"))
        noise = (image.get_fdata() > 0) * np.random.default_rng(0).uniform(1, 2, image.shape)
        nib.save(nib.Nifti1Image(noise, image.affine), str(path).replace("_flair", "_t2"))
        path.unlink()
    settings = SMALL.format(task="tumour") + "threads=2\ntumour.sequences=[t2, t1ce]\ntumour.prepare.views=all"
    project = new_project(settings, "--tumour", tmp_path / "data")
    figures = run_stages(project, "tumour", "bayesian")
    assert figures["dice"] > 0.4 and (figures["calibration_groups"], figures["confidence"]) == (5, 0.833)
    model, first = calipers.load("models/tumour"), pd.read_csv("work/tumour/split/test.csv")["image"][0]
    pair = [nib.load(first), nib.load(first.replace("_t2", "_t1ce"))]
    assert (
        model.predict(first).estimate
        == model.predict(pair).estimate
        == pytest.approx(figures["volume_mean_estimate"], rel=1e-4)
    )
    with pytest.raises(calipers.InputError, match="reads t2, t1ce"):
        model.predict(pair[0])
    assert len(model.trained.members) == 2 and not list(project.folder.rglob("*.pt"))


def test_the_least_volume_suits_all_folds_and_each_is_scored_with_the_others_choice(new_project, monkeypatch):
    def errors(case, _):
        """Fold 0 is best at 20 mm^3, and loses more elsewhere than fold 1, which is best at 3."""
        split = pd.concat(pd.read_csv(f"work/lesions/split/{part}.csv", dtype=str) for part in ("train", "validation"))
        in_first = set(split.loc[split["case"] == case.name, "fold"]) == {"0"}
        return np.abs(np.array([LEAST_MM3]) - (20 if in_first else 3)) * (9 if in_first else 1)

    def noting(job, planes, networks, recipes):
        scored_with[planes["fold"].iloc[0]] = recipes["thresholds"].least_mm3
        return measure(job, planes, networks, recipes)

    scored_with = {}
    monkeypatch.setattr("calipers.stages.common.recipes.least_volume_errors", errors)
    monkeypatch.setattr("calipers.stages.common.recipes.measure", noting)
    settings = "threads=1\ntasks=[lesions]\nlesions.phantoms={patients: 5, size: 32}\nlesions.prepare.size=32"
    project = new_project(SMALL.format(task="lesions") + settings + "\nlesions.training.epoch_steps=2")
    figures = run_stages(project, "lesions", "segmentation", "thresholds")
    card = json.loads(Path("models/lesions/model.json").read_text())
    assert (scored_with, card["prediction"]["least_mm3"]) == ({0: 3, 1: 20}, 20)
    assert "under 20 mm³" in methods_paragraph(card, figures).quoted


def test_a_cameras_raw_fluorescence_is_planned_for_and_trained_on_as_dark(new_project, tmp_path):
    for number in range(4):
        write_tissue_patient(tmp_path / "data", number, 128, np.random.default_rng(number))
    for path in (tmp_path / "data").glob("GT*/*"):
        glow = 600 * (np.asarray(Image.open(path)) > 0) + np.random.default_rng(0).integers(2000, 2010, (128, 128))
        Image.fromarray(glow.astype(np.uint16)).save(str(path).replace("GT_", "Slide_"))
    new_project("threads=1\ncells.split.folds=2", "--cells", tmp_path / "data").prepare_cells()
    assert load_params().task("cells").training["jitter"] == 0.5
    images = max((np.load(path)["images"] for path in Path("work/cells/cases").glob("*.npz")), key=np.ptp)
    assert np.median(images) < 12 and images.max() == pytest.approx(8 + 600 / 4, abs=3)
