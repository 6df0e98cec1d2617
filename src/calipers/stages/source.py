"""Put a task's inputs where DVC can watch them: links to the user's files, or phantoms.

dvc.yaml can't depend on a path that may be null, nor on the files that a CSV lists. It can depend on links.
In work/<task>/source:

- `data` is the phantoms, a link to the user's folder, or a tree of links to what their CSV lists. It is not
  a declared output, because both tools delete their outputs, and Snakemake writes into them.
- `witness.link` points to the CSV, or to the first image. When it changes or breaks, this stage runs again.
- `split.csv` points to the split file.
"""

import shutil

import numpy as np

from calipers.datasets.layouts import find_cases
from calipers.datasets.phantoms.brains import write_lesion_patient, write_tumour_patient
from calipers.datasets.phantoms.tissue import write_tissue_patient
from calipers.settings.params import require_inputs
from calipers.stages.common.job import Job, fresh

_WRITERS = {"tumour": write_tumour_patient, "cells": write_tissue_patient, "lesions": write_lesion_patient}


def run(job: Job) -> None:
    require_inputs(job.params)
    folder, task = job.work / "source", job.task
    shutil.rmtree(folder, ignore_errors=True)  # Removes links, never what they point to
    folder.mkdir(parents=True)
    if task.data is None:
        for number in range(1, task.phantoms.patients + 1):
            _WRITERS[job.name](folder / "data", number, task.phantoms.size, np.random.default_rng(number))
    cases = find_cases(job.data, job.name)
    if task.data is None:
        witness = cases[0].image.relative_to(folder)
    elif task.data.is_dir():
        witness = cases[0].image.absolute()
        (folder / "data").symlink_to(task.data.absolute())
    else:
        witness = task.data.absolute()
        for file in {path.parent.resolve() / path.name for case in cases for path in (case.image, case.mask)}:
            fresh(folder / "data" / file.relative_to(file.anchor)).symlink_to(file)
    (folder / "witness.link").symlink_to(witness)
    if task.split.file is None:
        (folder / "split.csv").write_text("case,split\n")
    else:
        (folder / "split.csv").symlink_to(task.split.file.absolute())
