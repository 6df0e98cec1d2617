"""Find and check every case, and cut it into planes."""

import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from calipers.datasets.cases import Case, list_cases
from calipers.datasets.planes import cut_slices, cut_tiles, slice_quotas
from calipers.datasets.splits import join_duplicates
from calipers.errors import InputError
from calipers.settings.data import Tiles
from calipers.stages.common.job import Job, fresh
from calipers.stages.common.tables import write_table

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    listing = list_cases(job.data, job.name, job.task.inputs)
    cases, prepare = listing.cases, job.task.prepare
    total = None if isinstance(prepare, Tiles) else prepare.total
    quotas = slice_quotas(len(cases), total, np.random.default_rng(job.task.split.seed))
    with ThreadPoolExecutor(job.threads) as pool:
        futures = [pool.submit(_cut, job, number, case, quotas[number]) for number, case in enumerate(cases)]
    faults = [future.exception() for future in futures]
    problems = listing.problems + [str(fault) for fault in faults if isinstance(fault, InputError)]
    if problems:
        raise InputError("\n".join(problems))
    planes = pd.concat([future.result() for future in futures], ignore_index=True)
    planes["group"] = join_duplicates(planes["group"], planes["image_digest"])
    write_table(planes, job.work / "cases" / "planes.csv")
    log.info("%d cases of %d patients give %d planes", len(cases), planes["group"].nunique(), len(planes))


def _cut(job: Job, number: int, case: Case, quota: int | None) -> pd.DataFrame:
    """Store the case's planes, and return a row for each."""
    prepare = job.task.prepare
    if isinstance(prepare, Tiles):
        planes = cut_tiles(case, prepare)
    else:
        planes = cut_slices(case, job.name, prepare, quota, np.random.default_rng([job.task.split.seed, number]))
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
            "image_digest": planes.image_digest,
            "truth_digest": planes.truth_digest,
            **{f"trait_{name}": value for name, value in planes.traits.items()},
        }
    )
