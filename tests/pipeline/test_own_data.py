"""A user's own data, under each tool."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dvc.exceptions import ReproductionError
from PIL import Image

import calipers
from calipers.cli.main import main
from calipers.errors import InputError
from calipers.stages.__main__ import run_stage


def erase_half_of_a_test_mask(project):
    path = pd.read_csv(project.folder / "work/cells/split/test.csv")["mask"][0]
    pixels = np.array(Image.open(path))
    pixels[:64] = 0
    Image.fromarray(pixels).save(path)


def count_cases(project):
    return pd.read_csv(project.folder / "work/cells/cases/planes.csv")["case"].nunique()


def test_both_tools_give_the_same_metrics_and_follow_an_edited_file(own_cells, copy_project):
    by_dvc = own_cells("dvc", "cases.csv")
    assert len(by_dvc.reproduce()) == 11
    by_snakemake, before = copy_project(by_dvc.folder), by_dvc.metrics("cells")
    assert "Nothing to be done" in by_snakemake.snakemake() and before["data"] == "user"

    # The test part's truth reaches neither training nor calibration.
    calibration = (by_dvc.folder / "work/cells/calibration.json").read_text()
    erase_half_of_a_test_mask(by_dvc)
    ran = {stage.removesuffix("@cells") for stage in by_dvc.reproduce()}
    assert ran == {"cases", "split", "augment", "measure", "test", "report"}
    by_snakemake.snakemake("train_cells_segmentation")
    assert "from DVC's cache" in (by_snakemake.folder / "logs/train_cells_segmentation.log").read_text()
    by_snakemake.reproduce("test@cells")
    assert by_dvc.metrics("cells") == by_snakemake.metrics("cells")
    assert by_dvc.metrics("cells")["heads"]["mean_truth"] < before["heads"]["mean_truth"]
    run_stage("calibrate", "cells")
    assert (by_snakemake.folder / "work/cells/calibration.json").read_text() == calibration

    # Old results don't hide data that has gone.
    moved = shutil.move(own_cells.data, own_cells.data.with_name("moved"))
    assert "correct cells.data" in by_snakemake.snakemake(succeeds=False)
    assert f"cells.data{own_cells.data}" in by_dvc.run("dvc", "repro", succeeds=False)
    assert len(list(moved.rglob("*.png"))) == 16


def test_a_folder_and_a_csv_of_its_files_give_the_same_planes(own_cells):
    digests = set()
    for name, given in (("folder", ""), ("table", "cases.csv")):
        project = own_cells(name, given)
        project.prepare_cells()
        digests.add((project.folder / "work/cells/planes/digest.txt").read_text())
    assert len(digests) == 1


def test_a_missing_mask_and_a_misspelt_key_stop_both_tools_before_any_training(own_cells):
    project = own_cells("project")
    (own_cells.data / "GT_02/02_1.png").unlink()
    for message in ("02_1.png: this case has no mask", "unknown key 'dta'; did you mean 'data'"):
        for output in (project.snakemake(succeeds=False), project.run("dvc", "repro", succeeds=False)):
            assert message in output and "Traceback" not in output
        project.set("cells.dta", None)
    assert not list(project.folder.rglob("*.safetensors"))


def test_every_tasks_files_are_read_before_any_task_trains(own_cells):
    project = own_cells("project", other_tasks=True)
    (own_cells.data / "Slide_03/03_1.png").write_text("not an image")
    with pytest.raises(ReproductionError) as stopped:
        project.reproduce()
    assert "03_1.png: can't be read" in str(stopped.value.__cause__)
    assert "03_1.png: can't be read" in project.snakemake("--keep-going", succeeds=False)
    assert not list(project.folder.rglob("*.safetensors"))


def test_a_case_can_be_taken_out_of_a_csv_and_off_the_disk(own_cells):
    project, table = own_cells("project", "cases.csv"), own_cells.data / "cases.csv"
    project.reproduce("cases@cells")
    (own_cells.data / "GT_04/04_2.png").unlink()
    assert "04_2.png doesn't exist" in project.snakemake("cases_cells", succeeds=False)
    table.write_text(table.read_text().rpartition("\n")[0])
    project.reproduce("cases@cells")
    assert count_cases(project) == 7


def test_a_setting_edited_during_a_stage_fails_it(own_cells, monkeypatch):
    project = own_cells("project")
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr("calipers.stages.split.run", lambda job: project.set("cells.split.seed", 5))
    with pytest.raises(InputError, match="changed while this stage ran"):
        run_stage("split", "cells")


def test_init_writes_over_nothing(tmp_path, capsys):
    (tmp_path / "params.yaml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert "already holds params.yaml" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_git_ignores_data_and_predictions_within_the_project(tmp_path):
    (tmp_path / "cohort [1]").mkdir()
    (tmp_path / "cohort [1]/names.txt").touch()
    assert main(["init", str(tmp_path), "--cells", str(tmp_path / "cohort [1]")]) == 0
    image = Path(__file__).parents[1] / "stored/image.png"
    assert main(["predict", "nuclei", str(image), "--out", str(tmp_path / "counts")]) == 0
    listed = subprocess.check_output(["git", "status", "--porcelain", "--untracked-files"], cwd=tmp_path, text=True)
    assert "params.yaml" in listed and "cohort" not in listed and "counts" not in listed


def test_a_file_in_a_linked_subfolder_is_watched(own_cells, tmp_path):
    (own_cells.data / "GT_02").rename(tmp_path / "elsewhere")
    (own_cells.data / "GT_02").symlink_to(tmp_path / "elsewhere")
    project = own_cells("project")
    project.reproduce("cases@cells")
    assert count_cases(project) == 8 and project.planned("cases_cells") == set()
    Image.new("L", (128, 128)).save(tmp_path / "elsewhere/02_1.png")
    assert project.planned("cases_cells") == {"cases_cells"}


def test_a_clone_with_the_lock_file_and_no_cache_runs_its_stages(own_cells, tmp_path):
    project = own_cells("project")
    project.reproduce("cases@cells")
    project.commit()
    project.run("git", "clone", "--quiet", ".", tmp_path / "clone")
    clone = replace(project, folder=tmp_path / "clone")
    assert "8 cases" in clone.snakemake("cases_cells")
    # By now the cache has its outputs, and a forced stage runs all the same.
    assert "8 cases" in clone.snakemake("--force", "cases_cells")


def test_a_project_folder_of_the_first_release_runs_as_it_is(new_project):
    project, stored = new_project("seed=0", preset="demo"), Path(__file__).parents[1] / "stored/project_0.1"
    shutil.copy(stored / "params.yaml", "params.yaml")
    shutil.copy(stored / "stages.smk", "workflow/rules")
    # Under its own name, DVC would take it for part of this repository's.
    shutil.copy(stored / "graph.yaml", "dvc.yaml")
    project.snakemake("source_cells")
    assert len(project.reproduce()) == 10 and "Nothing to be done" in project.snakemake()
    assert project.metrics("cells")["heads"]["calibration_groups"] == 2
    assert calipers.load("models/cells").check_confidence(None) == 0.666
