"""The training and validation cases of the cross-fitted project in the working folder."""

import pandas as pd

from calipers.bundles.trained import Trained
from calipers.datasets.cases import Case
from calipers.networks.hardware import keep_freed_memory
from calipers.settings.params import load_params
from calipers.settings.tasks import TaskName
from calipers.stages.common.fitted import Fitted, load_fitted
from calipers.stages.common.job import Job
from calipers.stages.common.measuring import load_networks
from calipers.stages.common.parts import cases_in
from calipers.stages.common.tables import load_part


def out_of_fold(task: TaskName) -> tuple[Fitted, list[tuple[Case, Trained]]]:
    """The default method as it was calibrated; and each case, by name, with the networks that didn't see it."""
    keep_freed_memory()
    job = Job(load_params(), task)
    method = job.task.prediction.default
    known = pd.concat([load_part(job, "train"), load_part(job, "validation")])
    pairs = []
    for fold, planes in known.groupby("fold"):
        networks = load_networks(job, fold)[method]
        pairs += [(case, networks) for case in cases_in(job, planes)]
    return load_fitted(job)[method], sorted(pairs, key=lambda pair: pair[0].name)
