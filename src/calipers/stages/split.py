"""Split the planes into the training, validation and test parts."""

import logging

from calipers.datasets.splits import PARTS, assign_folds, calibration_units, patients_on_both_sides, split_planes
from calipers.stages.common.job import Job
from calipers.stages.common.tables import load_table, write_table

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    planes = split_planes(load_table(job.work / "cases" / "planes.csv"), job.task.split)
    planes["unit"] = calibration_units(planes, job.task.split)
    planes["fold"] = assign_folds(planes, job.task.split)
    leaked = patients_on_both_sides(planes)
    if leaked:
        log.warning("%d patients lie in more than one part, so the figures will be optimistic", leaked)
    for part in PARTS:
        members = planes[planes["split"] == part].assign(patients_on_both_sides=leaked)
        write_table(members, job.work / "split" / f"{part}.csv")
        log.info("%s: %d cases, %d planes", part, members["case"].nunique(), len(members))
