"""`calipers calibrate`, with masks or with a spreadsheet."""

import re
import shutil

import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import calipers
from calipers.datasets.phantoms.brains import write_tumour_patient
from calipers.datasets.phantoms.tissue import write_tissue_patient


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """40 images, and the counts of people who count half as much again as the model's teachers did."""
    folder = tmp_path_factory.mktemp("site")
    for number in range(20):
        write_tissue_patient(folder, number, 128, np.random.default_rng(500 + number))
    counts = {
        path.relative_to(folder): round(1.5 * ndimage.label(Image.open(str(path).replace("Slide", "GT")))[1])
        for path in sorted(folder.glob("Slide*/*"))
    }
    return folder, list(counts.items())


def write_counts(site, rows, header="image,truth", line="{},{}"):
    (site[0] / "counts.csv").write_text("\n".join([header, *(line.format(*row) for row in rows)]), encoding="utf-8")
    return site[0] / "counts.csv"


def test_a_biased_site_is_covered_after_and_not_before(site, command, cell_model, tmp_path):
    folder, rows = site
    assert command.calibrate("cells", write_counts(site, rows[:20])) == 0
    before, after = map(int, re.findall(r"Coverage .*: (\d+) of 20 at 90%", command.output))
    assert before < 12 and after >= 18
    errors = [cell_model.predict(folder / path).estimate - truth for path, truth in rows[:20]]
    assert f"Bias: {np.mean(errors):+.1f} cells" in command.output
    model = calipers.load(tmp_path / "site")
    results = [(model.predict(folder / path), truth) for path, truth in rows[20:]]
    assert sum(result.lower <= truth <= result.upper for result, truth in results) >= 15
    assert results[0][0].estimate == cell_model.predict(folder / rows[20][0]).estimate
    assert "Slide" not in (tmp_path / "site/model.json").read_text()


def test_a_spreadsheets_csv_gives_the_same_model(site, command, tmp_path):
    assert command.calibrate("cells", write_counts(site, site[1][:9])) == 0
    clean = (tmp_path / "site/model.json").read_text()
    assert command.calibrate("cells", site[0] / "counts.csv") == 1 and "already exists" in command.errors[0]
    shutil.rmtree(tmp_path / "site")
    saved = write_counts(site, site[1][:9], "\ufeffImage;Truth;Notes\r\n;;\r", "{};{},0;a, b\r")
    assert command.calibrate("cells", saved) == 0 and (tmp_path / "site/model.json").read_text() == clean


def test_eight_units_give_88_percent_labelled_so_and_90_is_refused(site, command, tmp_path):
    assert command.calibrate("cells", write_counts(site, site[1][:8])) == 0 and "90% needs 9" in command.output
    image = site[0] / site[1][-1][0]
    assert command.predict(tmp_path / "site", image) == 0
    assert list(command.table["confidence"]) == [0.888] and "88.8% interval" in command.output
    assert "88.8% interval" in (command.out / "report.html").read_text()
    assert command.predict(tmp_path / "site", image, "--confidence", 0.9) == 1
    assert "9 independent calibration cases are needed" in command.errors[0]


def test_patients_and_copies_count_once(site, command, tmp_path):
    assert command.calibrate("cells", site[0]) == 0 and "40 cases in 20 independent groups" in command.output
    shutil.rmtree(tmp_path / "site")
    assert command.calibrate("cells", write_counts(site, site[1][:3] * 3)) == 0
    assert calipers.load(tmp_path / "site").check_confidence(None) == 0.75


def test_images_that_the_model_was_trained_on_are_left_out(command, tmp_path):
    for number in (1, 2, 3):
        write_tissue_patient(tmp_path / "data", number, 128, np.random.default_rng(number))
    assert command.calibrate("cells", tmp_path / "data") == 1 and "trained on" in command.errors[0]
    for number in (101, 102):
        write_tissue_patient(tmp_path / "data", number, 128, np.random.default_rng(number))
    assert command.calibrate("cells", tmp_path / "data") == 0
    assert "Left out, as the model was trained on them: 0" in command.output


@pytest.mark.parametrize(
    ("header", "truth", "cause"),
    [
        ("My counts\nimage,truth", "3", "image"),
        ("image,count", "3", "doesn't name the column 'truth'"),
        ("image,truth", "", "'truth' is empty"),
        ("image,truth", "many", "line 2: the truth 'many' is no plain number"),
        ("image,truth", "-3", "no plain number"),
        ("image,truth", '"1,200"', "separator of thousands"),
        ("image,truth", "2.5", "is not a count"),
    ],
)
def test_a_fault_in_the_table_is_named_and_nothing_is_written(site, command, tmp_path, header, truth, cause):
    assert command.calibrate("cells", write_counts(site, [(site[1][0][0], truth)], header)) == 1
    (error,) = command.errors
    assert "counts.csv" in error and cause in error and not (tmp_path / "site").exists()


@pytest.mark.parametrize("model", ["tumour", "../format_1/tumour"])
def test_tumours_by_masks_and_by_volumes_get_the_same_intervals(command, tmp_path, phantom, model):
    lines = ["image,truth"]
    for number in range(3):
        write_tumour_patient(tmp_path / "data", number, 64, np.random.default_rng(700 + number))
        mask = nib.load(next((tmp_path / "data").rglob(f"*{number}_seg*")))
        volume = np.count_nonzero(mask.dataobj) * np.prod(mask.header.get_zooms()) / 1000
        lines.append(f"{mask.get_filename().replace('_seg', '_flair')},{volume:.4f}")
    (tmp_path / "volumes.csv").write_text("\n".join(lines))
    results = []
    for data in ("data", "volumes.csv"):
        assert command.calibrate(model, tmp_path / data) == 0
        results.append(calipers.load(tmp_path / "site").predict(phantom[0]))
        shutil.rmtree(tmp_path / "site")
    assert results[0].upper == pytest.approx(results[1].upper, abs=0.01) and results[0].confidence == 0.75
    assert ["outer" in result.maps for result in results] == [True, False] and "no outer mask" in command.output
