"""Put a task's inputs where DVC can watch them: links to the user's files, or phantoms.

dvc.yaml can't depend on a path that may be null, nor on the files that a CSV lists. It can depend on links.
"""

import shutil

import numpy as np

from calipers.datasets.layouts import find_cases
from calipers.datasets.phantoms.brains import write_lesion_patient, write_tumour_patient
from calipers.datasets.phantoms.tissue import write_tissue_patient
from calipers.settings.params import require_inputs
from calipers.stages.common.job import Job

_WRITERS = {"tumour": write_tumour_patient, "cells": write_tissue_patient, "lesions": write_lesion_patient}


def run(job: Job) -> None:
    require_inputs(job.params)
    folder, task = job.work / "source", job.task
    shutil.rmtree(folder, ignore_errors=True)  # Removes links, never what they point to
    folder.mkdir(parents=True)
    if task.split.file is None:
        (folder / "split.csv").write_text("case,split\n")
    else:
        (folder / "split.csv").symlink_to(task.split.file.absolute())
    if task.data is None:
        for number in range(1, task.phantoms.patients + 1):
            _WRITERS[job.name](folder / "data", number, task.phantoms.size, np.random.default_rng(number))
    elif task.data.is_dir():
        (folder / "data").symlink_to(task.data.absolute())
    else:
        listed = [file for case in find_cases(task.data, job.name) for file in (case.image, case.mask)]
        (folder / "data").mkdir()
        for number, file in enumerate([task.data, *listed]):
            (folder / "data" / str(number)).symlink_to(file.absolute())
