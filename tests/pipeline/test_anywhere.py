"""From a wheel, on several GPUs, under a cluster's profile, and in a second clone."""

import re
from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

import calipers
from calipers.workflow.gpus import own_gpu

ROOT = Path(__file__).parents[2]
FOLDS = """
    threads=1
    tasks=[cells]
    cells.phantoms={patients: 5, size: 64}
    cells.prepare.size=64
    cells.split.folds=2
    cells.training.filters=4
    cells.training.crop=32
    cells.training.epochs=2
    cells.training.epoch_steps=10
"""


def test_a_wheel_holds_a_whole_project_and_the_nuclei_model(new_project, tmp_path, monkeypatch):
    wheel = next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"]))
    ZipFile(wheel).extractall(tmp_path / "installed")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    project = new_project(FOLDS, in_own_process=True)
    assert Path("src/calipers").resolve() == tmp_path / "installed/calipers"
    for name in ("Snakefile", "workflow/rules/stages.smk", "workflow/profiles/slurm/profile.yaml", "envs/cpu.yaml"):
        assert Path(name).read_bytes() == (ROOT / name).read_bytes()
    assert "train_cells_centres" in project.planned()
    assert "1 measured" in project.run("calipers", "predict", "nuclei", ROOT / "tests/stored/image.png", "--out", "out")


def test_stages_that_run_together_get_a_gpu_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    with own_gpu() as first:
        with own_gpu() as second, own_gpu() as third:
            pass
        with own_gpu() as fourth:
            assert [own["CUDA_VISIBLE_DEVICES"] for own in (first, second, third, fourth)] == ["3", "5", "3", "5"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5")  # As a scheduler sets it
    with own_gpu() as variables:
        assert variables == {}


def test_folds_train_apart_on_two_gpus_and_the_model_reaches_a_second_clone(new_project, tmp_path, monkeypatch):
    project = new_project(FOLDS)
    project.reproduce("settings", "augment@cells")
    # Each Python process notes what it is, and which GPU it may see.
    Path("src/sitecustomize.py").write_text(
        "import os, sys\nif '--part' in sys.orig_argv and 'calipers.stages' in sys.orig_argv:\n"
        "    print('sees GPU', os.environ['CUDA_VISIBLE_DEVICES'])\n"
    )
    with monkeypatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "98,99")
        log = project.snakemake("train_cells_centres", gpus=2)
        Path("src/sitecustomize.py").unlink()
    assert sorted(re.findall(r"sees GPU (\S+)", log)) == ["98", "99"]
    assert Path("logs/train_cells_centres.log").read_text().count("resuming after epoch 2") == 2
    assert project.reproduce("calibrate@cells") == ["calibrate@cells"] and project.planned("calibrate_cells") == set()

    project.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    project.commit()
    with project.dvc() as repo:
        repo.push()
    project.run("git", "clone", ".", tmp_path / "second")
    with type(project)(tmp_path / "second").dvc() as repo:
        repo.pull(["models/cells"])
    assert calipers.load(tmp_path / "second/models/cells").fingerprint == calipers.load("models/cells").fingerprint
    assert not any(
        path.read_bytes().startswith(b"\x93NUMPY") for path in (tmp_path / "store").rglob("*/*/*/*") if path.is_file()
    )


def test_the_slurm_profile_gives_each_fold_a_job_with_its_stages_resources(new_project):
    project = new_project(FOLDS)
    log = project.run("snakemake", "--profile", "workflow/profiles/slurm", "--dry-run")
    asked = dict(re.findall(r"^rule (\w+):.*?resources: (.*?)$", log, re.MULTILINE | re.DOTALL))
    for rule in ("train_cells_centres__0", "train_cells_centres__1"):
        assert {"gpu=1", "mem_mb=16000", "runtime=720"} <= set(asked[rule].split(", "))
    assert {"gpu=0", "mem_mb=2000", "runtime=30"} <= set(asked["split_cells"].split(", "))
