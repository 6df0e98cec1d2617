"""Read back one part of the split."""

from pathlib import Path

import pandas as pd

from calipers.datasets.layouts import Case
from calipers.stages.common.job import Job
from calipers.stages.common.tables import load_table


def load_part(job: Job, part: str) -> pd.DataFrame:
    return load_table(job.work / "split" / f"{part}.csv")


def load_cases(job: Job, part: str) -> list[Case]:
    """Where a split file puts a patient on both sides, each image is its own group."""
    rows = load_part(job, part).drop_duplicates("case").to_dict("records")
    by_image = job.task.split.file is not None and rows[0]["patients_on_both_sides"] > 0
    return [
        Case(row["case"], row["case" if by_image else "group"], Path(row["image"]), Path(row["mask"])) for row in rows
    ]
