"""The cases of a part of the split."""

from pathlib import Path

import pandas as pd

from calipers.datasets.cases import Case
from calipers.stages.common.job import Job


def cases_in(job: Job, planes: pd.DataFrame) -> list[Case]:
    """Each one's group is its calibration unit."""
    return [
        Case(row["case"], row["unit"], Path(row["image"]), Path(row["mask"]), row["site"], job.task.inputs)
        for row in planes.drop_duplicates("case").to_dict("records")
    ]
