"""`calipers predict` over a batch: reruns, interruptions, and what it leaves alone."""

import errno
import os
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from PIL import ImageFilter

import calipers
from calipers.datasets.phantoms.tissue import write_tissue_patient
from calipers.models.model import Model


@pytest.fixture
def images(phantom, tmp_path):
    (tmp_path / "in").mkdir()
    for name, angle in (("a", 0), ("b", 90), ("c", 45)):
        phantom[2].rotate(angle).save(tmp_path / "in" / f"{name}.png")
    return tmp_path / "in"


@pytest.fixture
def measured(monkeypatch):
    """The names of the files that a model has been given."""
    names, predict = [], Model.predict
    monkeypatch.setattr(
        Model, "predict", lambda self, path, *rest: names.append(path.stem) or predict(self, path, *rest)
    )
    return names


def test_a_case_gets_the_same_result_whatever_else_is_in_the_batch(images, command):
    assert command.predict("cells", images) == 0
    together, objects = command.table, (command.out / "c_objects.csv").read_bytes()
    shutil.rmtree(command.out)
    assert command.predict("cells", images / "c.png") == 0
    assert command.table.equals(together.loc[["c"]]) and (command.out / "c_objects.csv").read_bytes() == objects


def test_a_rerun_measures_only_what_has_changed(images, command, measured):
    def rerun(*flags, model="cells"):
        measured.clear()
        assert command.predict(model, images, *flags) == 0
        assert (command.out / "report.html").read_text().count("<article") == len(command.table) == 3
        return "".join(measured)

    assert (rerun(), rerun()) == ("abc", "")
    (command.out / "a_overlay.png").unlink()
    shutil.copy(images / "a.png", images / "c.png")
    assert rerun() == "ac" and command.table["estimate"]["a"] == command.table["estimate"]["c"]
    wide = command.table
    assert rerun("--confidence", 0.5) == "abc" and (command.table["confidence"] == 0.5).all()
    assert (command.table["upper"] <= wide["upper"]).all() and (command.table["upper"] < wide["upper"]).any()
    assert (rerun(), rerun(model="../format_1/cells")) == ("abc", "abc")


def test_an_input_that_breaks_loses_its_old_number(images, command):
    command.predict("cells", images)
    (images / "b.png").write_text("no image")
    assert command.predict("cells", images) == 1 and list(command.table.index) == ["a", "c"]
    assert "Not measured" in (command.out / "report.html").read_text()


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [(KeyboardInterrupt(), 130, "Interrupted"), (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), 1, "free space")],
)
def test_an_interrupted_batch_keeps_what_was_done_and_nothing_half_written(
    images, command, measured, monkeypatch, fault, status, words
):
    def fail(table, path, **_):
        Path(path).write_text("x,y\n1,")
        if path.name.endswith("b_objects.csv"):
            raise fault

    with monkeypatch.context() as patched:
        patched.setattr("pandas.DataFrame.to_csv", fail)
        assert command.predict("cells", images) == status and words in command.errors[-1]
    assert list(command.table.index) == ["a"] and not list(command.out.glob("*b_objects.csv"))
    assert command.predict("cells", images) == 0 and "".join(measured) == "abbc"


def test_a_folder_from_the_first_release_keeps_its_rows(images, command):
    command.out.mkdir()
    header = "case,estimate,lower,upper,unit,confidence,review,reason"
    (command.out / "measurements.csv").write_text(f"{header}\nold,1,0,2,cells,0.9,false,\na,1,0,2,cells,0.9,false,\n")
    (command.out / "a_objects.csv").touch()
    assert command.predict("cells", images) == 0
    assert command.table["estimate"].eq(1).to_dict() == {"old": True, "a": False, "b": False, "c": False}


def test_a_page_of_the_users_is_not_written_over(images, command):
    command.out.mkdir()
    (command.out / "report.html").write_text("mine")
    assert command.predict("cells", images) == 1 and (command.out / "report.html").read_text() == "mine"


def test_results_among_the_inputs_are_not_measured_again(images, command):
    for _ in range(2):
        assert command("predict", Path(__file__).parents[1] / "stored/format_2/cells", images, "--out", images) == 0
    assert command.output.count("done before") == 3 and "3 measured" in command.output


def test_the_outer_mask_holds_the_mask_and_grows_as_less_may_be_missed(phantom, tumour_model, command, tmp_path):
    nib.save(phantom[0], tmp_path / "a.nii")
    assert command.predict("tumour", tmp_path / "a.nii", "--missed-share", 0.05) == 0
    result = tumour_model.predict(phantom[0], missed_share=0.15)
    masks = [
        image.get_fdata()
        for image in (result.maps["mask"], result.maps["outer"], nib.load(command.out / "a_outer.nii.gz"))
    ]
    assert (np.diff(masks, axis=0) >= 0).all() and masks[2].sum() > masks[1].sum()
    assert command.predict("tumour", tmp_path / "a.nii", "--missed-share", 0.001) == 1
    assert "calibration patients support" in command.errors[0]


def test_the_progress_bar_shows_on_a_terminal(images, command, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert command.predict("cells", images) == 0 and "/3" in "".join(command.errors)


def test_the_report_puts_the_worst_first_and_keeps_names_as_text(phantom, images, command, browse, tmp_path):
    for number in range(10):
        write_tissue_patient(tmp_path / "data", number, 128, np.random.default_rng(500 + number))
    assert command.calibrate("cells", tmp_path / "data") == 0
    names = ["=1+1", "<b>x", "<img src=x onerror=alert(1)>"]
    for name in names:
        phantom[2].save(images / f"{name}.png")
    phantom[2].filter(ImageFilter.GaussianBlur(4)).save(images / "z blurred.png")
    assert command.predict(tmp_path / "site", images) == 0
    page, table = browse(command.out / "report.html"), command.table.rename(index={"'=1+1": "=1+1"})
    shown = page.locator("article h3").all_inner_texts()
    assert set(shown) == set(table.index) > set(names) and "'=1+1" in command.table.index
    ranks = table.loc[shown].eval("(~reliable) * 100 + review * 10 + doubt")
    assert ranks.is_monotonic_decreasing and table["review"].nunique() == 2
    blurred = page.locator("article", has_text="z blurred")
    assert "more blurred" in blurred.inner_text() and "can't be relied on" in blurred.inner_text()
    assert blurred.locator("img").count() == 3 and "For research, not diagnosis" in page.inner_text("body")
    page.get_by_role("link", name="z blurred").click()
    assert page.locator(":target h3").inner_text() == "z blurred"


def test_the_api_takes_folders_as_the_command_does(images, command, cell_model, measured):
    shutil.copy(images / "a.png", os.fsdecode(bytes(images) + b"/caf\xe9.png"))
    table = cell_model.predict_all(images, command.out).set_index("case")
    assert list(table.index) == ["a", "b", "c", "caf?"]
    pd.testing.assert_frame_equal(table, command.table, atol=1e-3)
    assert command.predict("cells", images) == 0 and len(measured) == 4
    with pytest.raises(calipers.InputError, match=r"gone\.png: no such file"):
        cell_model.predict_all([images / "gone.png"], command.out)
    with pytest.raises(calipers.InputError, match="use predict_all"):
        cell_model.predict(images)
