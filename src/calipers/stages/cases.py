"""Find and check every case, and cut it into planes."""

import logging

import numpy as np
import pandas as pd

from calipers.calibration.familiarity import TRAIT
from calipers.datasets.cases import list_cases
from calipers.datasets.checking import Labelled, check_cases
from calipers.datasets.planes import cut_slices, cut_tiles, slice_quotas
from calipers.datasets.splits import join_duplicates
from calipers.errors import InputError
from calipers.settings.data import Tiles
from calipers.stages.common.job import Job, fresh
from calipers.stages.common.tables import write_table

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    listing, prepare = list_cases(job.data, job.name, job.task.inputs), job.task.prepare
    total = None if isinstance(prepare, Tiles) else prepare.total
    quotas = slice_quotas(len(listing.cases), total, np.random.default_rng(job.task.split.seed))
    numbers = {case.name: number for number, case in enumerate(listing.cases)}

    def cut(labelled: Labelled) -> pd.DataFrame:
        number = numbers[labelled.case.name]
        return _cut(job, number, labelled, quotas[number])

    checked = check_cases(listing, job.name, job.threads, cut, isinstance(prepare, Tiles) and prepare.finds_levels)
    for line in checked.summary:
        log.info("%s", line)
    if checked.problems:
        raise InputError("\n".join(checked.problems))
    planes = pd.concat(checked.outcomes, ignore_index=True)
    planes["group"] = join_duplicates(planes["group"], planes["image_digest"])
    write_table(planes, job.work / "cases" / "planes.csv")
    log.info("%d cases of %d patients give %d planes", len(listing.cases), planes["group"].nunique(), len(planes))


def _cut(job: Job, number: int, labelled: Labelled, quota: int | None) -> pd.DataFrame:
    """Store the case's planes, and return a row for each."""
    prepare, case = job.task.prepare, labelled.case
    if isinstance(prepare, Tiles):
        planes = cut_tiles(labelled, prepare)
    else:
        planes = cut_slices(labelled, job.name, prepare, quota, np.random.default_rng([job.task.split.seed, number]))
    np.savez(fresh(job.work / "cases" / f"{number}.npz"), images=planes.images, labels=planes.labels)
    return pd.DataFrame(
        {
            "case": case.name,
            "group": case.group,
            "site": case.site,
            "index": planes.indices,
            "file": number,
            "position": range(len(planes.indices)),
            "image": str(case.image),
            "mask": str(case.mask),
            # Evaluation reads the user's files again; the digests make it rerun when one changes.
            "image_digest": labelled.digest,
            "truth_digest": planes.truth_digest,
            **{TRAIT + name: value for name, value in planes.traits.items()},
        }
    )
