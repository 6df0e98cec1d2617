"""The command and the API, with the models of the tiny run."""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import calipers
from calipers.cli.main import main

pytestmark = pytest.mark.xdist_group("demo")


def first_test_case(demo, task):
    row = pd.read_csv(demo.folder / "work" / task / "split/test.csv", dtype=str).iloc[0]
    return row["case"], demo.folder / row["image"]


def predict(demo, task, out, *arguments):
    return main(["predict", str(demo.folder / "models" / task), *map(str, arguments), "--out", str(out)])


@pytest.mark.parametrize(("task", "unit"), [("tumour", "mL"), ("cells", "cells")])
def test_the_command_the_api_and_the_evaluation_agree(demo, tmp_path, task, unit):
    case, path = first_test_case(demo, task)
    model = calipers.load(demo.folder / "models" / task)
    result = model.predict(path)
    items = pd.read_csv(demo.folder / "results/tables" / task / "test/items.csv", dtype={"case": str})
    evaluated = items[
        (items["case"] == case) & (items["extent"] == "whole") & (items["method"] == model.card.provenance.method)
    ]
    assert result.estimate == pytest.approx(evaluated["estimate"].iloc[0], rel=1e-6)
    assert predict(demo, task, tmp_path, path) == 0
    (row,) = pd.read_csv(tmp_path / "measurements.csv", dtype={"review": str}).to_dict("records")
    assert list(row)[:8] == ["case", "estimate", "lower", "upper", "unit", "confidence", "review", "reason"]
    assert [row["lower"], row["estimate"], row["upper"]] == pytest.approx(
        [result.lower, result.estimate, result.upper], abs=1e-3
    )
    assert (row["unit"], row["confidence"], row["review"]) == (unit, 0.666, "true")
    assert "phantoms" in row["reason"]
    judged = pd.read_csv(demo.folder / "results/plots" / task / "test/judged.csv", dtype={"case": str})
    bounds = judged.query("case == @case and extent == 'whole'")[["lower_conformal", "upper_conformal"]]
    assert list(bounds.iloc[0]) == pytest.approx([result.lower, result.upper], rel=1e-5)


def test_lesion_maps_lie_on_the_inputs_grid_in_any_orientation(demo, tmp_path, task="lesions"):
    image = nib.load(first_test_case(demo, task)[1])
    nib.save(image.as_reoriented([[2, 1], [0, -1], [1, 1]]), tmp_path / "turned.nii")
    turned = nib.load(tmp_path / "turned.nii")
    assert predict(demo, task, tmp_path, tmp_path / "turned.nii") == 0
    result = calipers.load(demo.folder / "models" / task).predict(image)
    for name in ("mask", "probability", "aleatoric", "epistemic"):
        written = nib.load(tmp_path / f"turned_{name}.nii.gz")
        assert written.shape == turned.shape and np.allclose(written.affine, turned.affine)
        found, expected = (nib.as_closest_canonical(maps).get_fdata() for maps in (written, result.maps[name]))
        np.testing.assert_allclose(found, expected, atol=1e-6)
    assert result.maps["epistemic"].get_fdata().any()
    assert list(pd.read_csv(tmp_path / "turned_objects.csv")) == ["x_mm", "y_mm", "z_mm"]


def test_a_bad_input_gets_one_line_and_the_others_are_measured(demo, tmp_path, capsys):
    good = first_test_case(demo, "cells")[1]
    for name in ("a/x.png", "b/x.png", "a/=1+1.png"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(good, tmp_path / "in" / name)
    (tmp_path / "in/broken.png").write_text("no image")
    assert predict(demo, "cells", tmp_path / "out", tmp_path / "in", tmp_path / "gone.png") == 1
    errors = capsys.readouterr().err.splitlines()
    assert len(errors) == 2 and "gone.png: no such file" in errors[0] and "broken.png: can't be read" in errors[1]
    table = pd.read_csv(tmp_path / "out/measurements.csv")
    assert list(table["case"]) == ["'=1+1", "a_x", "b_x"] and table["estimate"].nunique() == 1
    assert Image.open(tmp_path / "out/a_x_overlay.png").size == (128, 128)


def test_an_array_and_another_level(demo):
    model, path = calipers.load(demo.folder / "models/cells"), first_test_case(demo, "cells")[1]
    half = model.predict(np.asarray(Image.open(path)), confidence=0.5)
    assert (half.estimate, half.confidence) == (model.predict(path).estimate, 0.5)
    with pytest.raises(calipers.InputError, match="4 independent calibration cases are needed"):
        model.predict(path, confidence=0.8)


@pytest.mark.parametrize(("task", "name"), [("tumour", "Phantom_"), ("cells", "Slide"), ("lesions", "Site")])
def test_a_model_folder_holds_no_names_or_paths(demo, task, name):
    text = (demo.folder / "models" / task / "model.json").read_text()
    assert name not in text and "/" not in text and name in first_test_case(demo, task)[1].as_posix()


def test_nothing_in_the_output_folder_is_lost(demo, tmp_path, capsys):
    scan = first_test_case(demo, "tumour")[1]
    for name in ("a", "b", "c", "c_mask"):
        shutil.copy(scan, tmp_path / f"{name}.nii.gz")
    statuses = [predict(demo, "tumour", tmp_path, tmp_path / f"{name}.nii.gz") for name in "abac"]
    assert statuses == [0, 0, 0, 1] and "c_mask.nii.gz: would be written over" in capsys.readouterr().err
    assert list(pd.read_csv(tmp_path / "measurements.csv")["case"]) == ["a", "b"]
    assert (tmp_path / "c_mask.nii.gz").read_bytes() == scan.read_bytes()
