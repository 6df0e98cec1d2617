"""Kills, a full disk and training faults."""

import errno
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import calipers
from calipers.errors import InputError, exit_status
from calipers.settings.params import load_params
from calipers.stages.__main__ import run_stage
from calipers.stages.common.job import Job
from calipers.stages.common.trainings import plan

SMALLEST = """
    threads=1
    tasks=[cells]
    cells.phantoms={patients: 4, size: 64}
    cells.prepare.size=64
    cells.augment.copies=0
    cells.training.levels=2
    cells.training.epochs=30
    cells.networks={segmentation: {heads: 2}}
    cells.arms={}
    cells.prediction.default=heads
    cells.prediction.methods={heads: {network: segmentation, sampler: heads}}
"""


@pytest.fixture
def unbroken(new_project):
    project = new_project(SMALLEST, preset="demo")
    project.reproduce()
    return project


def test_killed_runs_end_with_the_metrics_of_an_unbroken_one(unbroken, tmp_path):
    # The script takes a finished project as it is, and spreads the kills over the seconds given.
    unbroken.folder.rename(tmp_path / "unbroken")
    (tmp_path / "unbroken.seconds").write_text("25")
    script = Path(__file__).parents[2] / "benchmarks/kill.py"
    settings = [line.strip() for line in SMALLEST.strip().splitlines()]
    output = subprocess.check_output([sys.executable, script, tmp_path, "--kills=4", "--set", *settings], text=True)
    assert "The same metrics after 4 kills" in output


def test_the_last_good_model_outlives_a_failed_stage_and_a_cut_lock_file(unbroken):
    project = unbroken
    before, lock = calipers.load("models/cells").fingerprint, Path("dvc.lock").read_text()
    project.set("cells.prediction.confidence", 0.5)
    Path("work/cells/calibration.json").unlink()
    Path("models/.cells.partial").write_text("In the way, as a full disk would be")
    for output in (project.run("dvc", "repro", succeeds=False), project.snakemake(succeeds=False)):
        assert "free space" in output and "Traceback" not in output
        assert calipers.load("models/cells").fingerprint == before
    Path("models/.cells.partial").unlink()
    Path("dvc.lock").write_text(lock[: lock.rindex("md5:") + 2])
    assert "dvc.lock was damaged" in project.snakemake("train_cells_segmentation")
    assert "from DVC's cache" in Path("logs/train_cells_segmentation.log").read_text()
    project.reproduce("calibrate@cells")
    assert calipers.load("models/cells").card.prediction.confidence == 0.5


def test_a_checkpoint_is_for_one_set_of_settings_and_data(new_project):
    project = new_project(SMALLEST, preset="demo")

    def checkpoint():
        project.prepare_cells()
        return plan(Job(load_params(), "cells", "segmentation"))[0].checkpoint()

    names = [checkpoint(), checkpoint()]
    for key, value in (("cells.training.learning_rate", 0.5), ("seed", 3), ("cells.phantoms.size", 80)):
        project.set(key, value)
        names.append(checkpoint())
    assert names[0] == names[1] and len(set(names)) == 4


def test_a_full_disk_or_a_full_gpu_ends_in_a_message_and_training_then_resumes(
    new_project, monkeypatch, capsys, caplog
):
    new_project(SMALLEST, preset="demo").prepare_cells()

    def failing(error):
        def fail(*_):
            raise error

        return fail

    with monkeypatch.context() as patched:
        patched.setattr("calipers.stages.train.train_unet", failing(torch.OutOfMemoryError()))
        with pytest.raises(InputError, match="lower its batch"):
            run_stage("train", "cells", "segmentation")
    with monkeypatch.context() as patched:
        patched.setattr("calipers.stages.train.save_trained", failing(OSError(errno.ENOSPC, "No space left on device")))
        assert exit_status(lambda: run_stage("train", "cells", "segmentation")) == 1
    assert "No space left" in capsys.readouterr().err
    with caplog.at_level("INFO"):
        run_stage("train", "cells", "segmentation")
    assert "resuming after epoch 30" in caplog.text
