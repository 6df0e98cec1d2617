"""One run of the whole graph, which Snakemake finishes, and what each tool would do after it."""

import json
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from calipers.bundles.trained import load_trained
from calipers.counting.cells import count_image
from calipers.counting.counter import Counter
from calipers.imaging.micrographs import read_micrograph
from calipers.settings.methods import Recipe

pytestmark = pytest.mark.xdist_group("demo")
ON_THE_GPU = ("train_", "arm_", "calibrate_", "measure_", "study_")
CELLS_EVALUATION = {"calibrate_cells", "validate_cells", "measure_cells", "test_cells", "report"}


def test_neither_tool_has_anything_left_to_do(demo):
    assert "Data and pipelines are up to date" in demo.run("dvc", "repro")
    assert "Nothing to be done" in demo.snakemake()
    assert demo.run("git", "status", "--porcelain") == ""


def test_lint_is_clean(demo):
    assert "good condition" in demo.run("snakemake", "--lint")


def test_one_gpu_keeps_trainings_from_overlapping(demo):
    events = re.findall(r"^localrule (\w+):|^Finished jobid: \d+ \(Rule: (\w+)\)", demo.log, re.MULTILINE)
    trainings = [bool(start) for start, end in events if (start or end).startswith(ON_THE_GPU)]
    assert trainings == [True, False] * 6
    # Each stage takes one of the two cores, so nothing but the GPU claim held them apart.
    assert any(first[0] and second[0] for first, second in pairwise(events))


def test_every_counting_row_has_every_column(demo):
    columns = {"mean_estimate", "mae", "mae_sd", "correlation", "mae_low", "mae_high"}
    columns |= {
        f"{figure}_{kind}"
        for figure in ("coverage", "covered", "width", "score")
        for kind in ("raw", "affine", "conformal")
    }
    cells = demo.metrics("cells")
    assert (cells.pop("data"), cells.pop("default"), len(cells)) == ("phantom", "proposed", 8)
    for row in cells.values():
        # One patient is tested, which gives no confidence interval; an untrained network may count a constant.
        assert columns - set(row) <= {"correlation", "mae_low", "mae_high"}
        assert (row["confidence"], row["confidence_raw"], row["items"], row["image_items"]) == (0.666, 0.9, 8, 2)
    assert cells["proposed"]["width_raw_50"] < cells["proposed"]["width_raw"]
    lesions = demo.metrics("lesions")
    assert lesions["proposed"]["mae"] == lesions["segmentation_heads"]["mae"]
    assert {"lesion_recall", "lesion_precision", "lesion_f1", "lesion_dice", "image_mae"} < set(lesions["proposed"])


@pytest.mark.parametrize(
    ("task", "keys"), [("cells", ["", "image_"]), ("lesions", ["", "image_"]), ("tumour", ["volume_"])]
)
def test_calibration_reaches_its_coverage_on_the_validation_part(demo, task, keys):
    rows = [row for row in demo.metrics(f"{task}-validation").values() if isinstance(row, dict)]
    assert min(row[f"{key}coverage_affine"] for row in rows for key in keys) >= 0.9


def test_the_tumour_model_learned_and_was_studied(demo):
    tumour = demo.metrics("tumour")["bayesian"]
    assert tumour["dice"] > 0.6 and tumour["qu_null_dice"] == pytest.approx(tumour["dice"], abs=1e-4)
    assert tumour["tumour_slices"] + tumour["empty_slices"] == 2 * 10  # Every slice of two scans
    steps = demo.metrics("tumour-degradation")
    assert steps["rician_0"]["total_change"] == 0 and steps["rician_0_3"]["dice"] < steps["rician_0"]["dice"]


def test_the_report_stands_alone_and_marks_phantoms(demo):
    page = (demo.folder / "results/report.html").read_text()
    assert page.count("come from phantoms") == 3
    assert (
        len(re.findall('src="data:image/png', page)) == len(list((demo.folder / "results/figures").glob("*.png"))) > 10
    )
    assert re.findall(r'(?:src|href)="(?!data:|#)', page) == []


def test_the_report_in_a_browser(demo, browse):
    page = browse(demo.folder / "results/report.html")
    text, tumour = page.inner_text("body"), demo.metrics("tumour")["bayesian"]
    assert "For research, not diagnosis" in text and text.count("Provenance of the saved model") == 3
    assert "Coverage of slices by site" in text and "Coverage of scans by their true size" in text
    paragraph = page.locator("blockquote").first.inner_text()
    assert f"mean Dice was {tumour['dice']:.3f}" in paragraph and "66.6% prediction intervals" in paragraph
    assert page.locator("article").count() == 2 + 2 + 1


def test_no_network_saw_the_cases_that_calibrate_it(demo):
    folder = demo.folder / "work/cells"
    train = pd.read_csv(folder / "split/train.csv", dtype={"case": str})
    held_out = pd.read_csv(demo.folder / "results/tables/cells/validation/held_out.csv", dtype={"case": str})
    assert set(held_out["case"]) == set(train["case"]) and list(np.load(folder / "planes/folds.npy")) == list(
        train["fold"]
    )
    for fold, rows in train.groupby("fold"):
        recipe = json.loads((folder / "calibration.json").read_text())["proposed"]["recipe"]
        counter = Counter(load_trained(folder / f"networks/proposed/fold_{fold}"), Recipe(**recipe))
        case = rows.iloc[0]
        stored = held_out.query("method == 'proposed' and extent == 'whole' and case == @case.case")["estimate"]
        image = read_micrograph(demo.folder / case["image"])
        assert count_image(counter, image).tally.estimate == pytest.approx(stored.iloc[0], rel=1e-6)


def test_dvc_draws_the_plots(demo):
    plots = json.loads(demo.run("dvc", "plots", "show", "--json"))
    assert "errors" not in plots and len(plots["data"]) >= 16


def test_no_patient_is_in_two_parts(demo):
    for task in ("tumour", "cells", "lesions"):
        parts = pd.concat(map(pd.read_csv, (demo.folder / "work" / task / "split").glob("*.csv")))
        assert parts["split"].nunique() == 3 and parts.groupby("group")["split"].nunique().max() == 1


def test_dvc_augments_and_trains_to_the_very_bytes_that_snakemake_did(demo, copy_project, caplog):
    project, stages = copy_project(demo.folder), ["augment@tumour", "train_tumour@bayesian"]
    with caplog.at_level("INFO"):
        assert project.reproduce(*stages, force=True, single_item=True) == stages and "epoch 1/12" in caplog.text
    assert YAML().load(project.folder / "dvc.lock") == YAML().load(demo.folder / "dvc.lock")


def test_a_changed_parameter_reruns_just_what_depends_on_it(demo, copy_project):
    project = copy_project(demo.folder)
    project.set("cells.arms.proposed.coverage_weight", 0.01)
    assert project.planned() == {"settings", "arm_cells_proposed", *CELLS_EVALUATION}
    project.snakemake("arm_cells_proposed")
    ran = project.reproduce("validate@cells", "test@cells")
    assert {stage.replace("@", "_") for stage in ran} == CELLS_EVALUATION - {"report"}
    with project.dvc() as repo:
        changes = repo.metrics.diff()["diff"]
    assert set(changes) == {"metrics/cells.json", "metrics/cells-validation.json"}
    assert {key.split(".")[0] for key in changes["metrics/cells.json"]} == {"proposed"}


def test_further_tumour_networks_join_the_comparison_and_leave_the_first_alone(demo, copy_project):
    project = copy_project(demo.folder)
    project.set("tumour.networks.ensemble", {"bayesian": "none", "members": 2, "epochs": 1})
    designs = {"bayesian": "all", "norm": "batch", "attention": "central", "kl_schedule": "blundell", "epochs": 1}
    project.set("tumour.networks.designs", designs)
    trained = {stage for stage in project.reproduce("test@tumour") if stage.startswith("train")}
    assert trained == {"train_tumour@ensemble", "train_tumour@designs"}
    rows = project.metrics("tumour")
    assert rows["bayesian"] == demo.metrics("tumour")["bayesian"]
    assert rows["bayesian"]["dice"] not in (rows["ensemble"]["dice"], rows["designs"]["dice"])


def test_a_changed_source_file_reruns_just_what_depends_on_it(demo, copy_project):
    project = copy_project(demo.folder)
    with (project.folder / "src/calipers/report/charts.py").open("a") as file:
        file.write("# Edited\n")
    with project.dvc() as repo:
        changed = set(repo.status())
    assert project.planned() == changed == {"report"}
    with (project.folder / "src/calipers/counting/arm_training.py").open("a") as file:
        file.write("# Edited\n")
    planned = project.planned()
    assert {"arm_cells_proposed", "report"} < planned
    assert not any(rule.startswith(("train", "augment")) for rule in planned)


def test_a_forced_rule_takes_what_is_below_it_along(demo):
    assert demo.planned("--forcerun", "arm_cells_proposed") == {"arm_cells_proposed", *CELLS_EVALUATION}


def test_config_is_refused(demo):
    assert "edit params.yaml" in demo.snakemake("--config", "seed=1", succeeds=False)
