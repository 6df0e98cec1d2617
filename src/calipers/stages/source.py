"""Put a task's inputs where DVC can watch them: links to the user's files, or phantoms.

dvc.yaml can't depend on a path that may be null, nor on the files that a CSV lists. It can depend on links.
In work/<task>/source:

- `given` holds the phantoms, or a link named for each setting and its path. DVC's error for a broken link
  shows only the link's own path, which so names the setting to correct.
- `split.csv` links to the split file.
- `data` links to the phantoms, the user's folder or their CSV.
- `listed` has a link to each file that DVC would not find through `data`: those that a CSV lists, and those
  in a linked subfolder.

The last two are not declared as outputs: Snakemake would write into the user's folder, and a file taken out of
a CSV and off the disk would stop DVC before this stage could drop its link.
"""

import os
import shutil
from pathlib import Path

import numpy as np

from calipers.datasets.cases import list_cases
from calipers.datasets.phantoms.brains import write_lesion_patient, write_tumour_patient
from calipers.datasets.phantoms.tissue import write_tissue_patient
from calipers.settings.params import require_inputs
from calipers.stages.common.job import Job, fresh

_WRITERS = {"tumour": write_tumour_patient, "cells": write_tissue_patient, "lesions": write_lesion_patient}


def run(job: Job) -> None:
    require_inputs(job.params)
    folder, task = job.work / "source", job.task
    shutil.rmtree(folder, ignore_errors=True)  # Removes links, never what they point to
    # DVC warns of an empty folder.
    for name in ("given", "listed"):
        fresh(folder / name / "about.txt").write_text("Written by the source stage, for DVC to watch.\n")
    for key, path in (("data", task.data), ("split.file", task.split.file)):
        if path is not None:
            _link(folder.joinpath("given", f"{job.name}.{key}", *path.resolve().parts[1:]), path)
    phantoms = folder / "given" / "phantoms"
    if task.data is None:
        for number in range(1, task.phantoms.patients + 1):
            _WRITERS[job.name](phantoms, number, task.phantoms.size, np.random.default_rng(number))
    _link(folder / "data", task.data or phantoms)
    files = [path for case in list_cases(job.data, job.name, task.inputs).cases for path in case.files]
    for number, file in enumerate(files):
        if not _seen_by_dvc(file, job.data):
            _link(folder / "listed" / str(number) / file.name, file)
    if task.split.file is None:
        (folder / "split.csv").write_text("case,split\n")
    else:
        _link(folder / "split.csv", task.split.file)


def _seen_by_dvc(file: Path, data: Path) -> bool:
    return data.is_dir() and not any((data / above).is_symlink() for above in file.relative_to(data).parents[:-1])


def _link(link: Path, target: Path) -> None:
    """A relative target stays relative, so that the project folder can move."""
    fresh(link).symlink_to(target if target.is_absolute() else Path(*[os.pardir] * len(link.parent.parts), target))
