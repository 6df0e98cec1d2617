"""Tiny projects, made by `calipers init` and run for real."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from dvc.repo import Repo
from ruamel.yaml import YAML

from calipers.cli.main import main
from calipers.datasets.cases import find_cases
from calipers.datasets.phantoms.tissue import write_tissue_patient
from calipers.stages.__main__ import run_stage

# The tumours' split puts two bright ones in the test part: so short a training may miss a faint one altogether.
TINY = """
    threads=1
    tumour.phantoms={patients: 10, size: 32}
    tumour.split={file: null, train: 0.6, validation: 0.2, test: 0.2, seed: 5, folds: 0}
    tumour.prepare.size=32
    tumour.training.epochs=12
    tumour.training.dice_weight=1
    tumour.networks={bayesian: {}}
    tumour.prediction.draws=3
    tumour.studies.draws={counts: [2, 4], repeats: 2, slice_step: 4}
    tumour.studies.degradation.ladders={blur: [4.4], rician: [0.3]}
    cells.phantoms={patients: 4, size: 128}
    cells.split={file: null, train: 0.5, validation: 0.25, test: 0.25, seed: 0, folds: 2}
    cells.prepare.size=64
    cells.training.epochs=10
    cells.training.levels=2
    cells.arm_training.epochs=3
    cells.arms.proposed.confidences=[0.5, 0.9]
    cells.prediction.draws=2
    lesions.phantoms={patients: 5, size: 32}
    lesions.prepare.size=32
    lesions.arm_training.epochs=3
"""
ONE_CELL_METHOD = """
    cells.networks={segmentation: {heads: 2}}
    cells.split.folds=0
    cells.augment.copies=0
    cells.arms={}
    cells.prediction.default=heads
    cells.prediction.methods={heads: {network: segmentation, sampler: heads}}
"""


@dataclass
class Project:
    folder: Path

    def run(self, *command, succeeds=True):
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(command, cwd=self.folder, env=environment, text=True, stdout=-1, stderr=subprocess.STDOUT)
        assert (done.returncode == 0) == succeeds, done.stdout[-5000:]
        return done.stdout

    def init(self, settings, *flags, preset="demo", in_own_process=False):
        self.folder.mkdir(exist_ok=True)
        overrides = [line.strip() for line in settings.splitlines() if line.strip()]
        arguments = ["init", str(self.folder), "--preset", preset, *map(str, flags), "--set", *overrides]
        if in_own_process:
            self.run("calipers", *arguments)
        else:
            assert main(arguments) == 0
        return self

    def snakemake(self, *flags, gpus=1, succeeds=True):
        return self.run("snakemake", *flags, "--cores", "2", "--resources", f"gpu={gpus}", succeeds=succeeds)

    def planned(self, *flags):
        """The rules that Snakemake would run."""
        return set(re.findall(r"^rule (\w+):", self.snakemake("--dry-run", *flags), re.MULTILINE)) - {"all"}

    def reproduce(self, *targets, **options):
        """The stages that DVC ran. They run in this process, since a new one takes longer to start than they take."""
        ran = []

        def run_here(stage, **_):
            run_stage(*stage.cmd.removeprefix("python -m calipers.stages").split())
            ran.append(stage.name)

        with patch("dvc.stage.run.cmd_run", run_here), self.dvc() as repo:
            repo.reproduce(list(targets), **options)
        return ran

    @contextmanager
    def dvc(self):
        """DVC's own API, which its commands call."""
        with chdir(self.folder), Repo() as repo:
            yield repo

    def prepare_cells(self):
        """Run the stages that come before training, in this process."""
        with chdir(self.folder):
            for stage in ("source", "cases", "split", "augment"):
                run_stage(stage, "cells")

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "Run")

    def set(self, key, value):
        block = values = YAML().load(self.folder / "params.yaml")
        *parents, last = key.split(".")
        for parent in parents:
            block = block[parent]
        block[last] = value
        YAML().dump(values, self.folder / "params.yaml")

    def metrics(self, name):
        return json.loads((self.folder / "metrics" / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """All three tasks on phantoms. DVC runs the counts first, and leaves the tumours and the report to Snakemake."""
    project = Project(tmp_path_factory.mktemp("demo")).init(TINY)
    project.reproduce("validate@lesions", "test@lesions", "validate@cells", "test@cells")
    project.log = project.snakemake()
    project.commit()
    return project


@pytest.fixture
def copy_project(tmp_path, monkeypatch):
    """Copies a project, with its code so that a test can edit that, and steps into the copy."""

    def copy(folder):
        copied = shutil.copytree(folder, tmp_path / "copy", symlinks=True)
        (copied / "src/calipers").unlink()
        shutil.copytree(folder / "src/calipers", copied / "src/calipers", symlinks=True)
        monkeypatch.chdir(copied)
        return Project(copied)

    return copy


@pytest.fixture
def own_cells(tmp_path):
    """Makes a project on one user's data, given as a folder or as a CSV. Nothing has run in it."""
    data = tmp_path / "my d'ata é"
    for number in range(1, 5):
        write_tissue_patient(data, number, 128, np.random.default_rng(number))
    rows = [
        f"{case.image.relative_to(data)},{case.mask.relative_to(data)},{case.group}"
        for case in find_cases(data, "cells")
    ]
    (data / "cases.csv").write_text("\n".join(["image,mask,group", *rows]))

    def make(name, given="", other_tasks=False):
        tasks = "tasks=[tumour, cells]" if other_tasks else ""
        return Project(tmp_path / name).init(TINY + ONE_CELL_METHOD + tasks, "--cells", str(data / given))

    make.data = data
    return make


@pytest.fixture
def new_project(tmp_path, monkeypatch):
    """Makes a project, by default with the best preset, and steps into it."""

    def make(settings, *flags, preset="best", **options):
        project = Project(tmp_path / "project").init(settings, *flags, preset=preset, **options)
        monkeypatch.chdir(project.folder)
        monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
        return project

    threads = torch.get_num_threads()
    yield make
    torch.set_num_threads(threads)
