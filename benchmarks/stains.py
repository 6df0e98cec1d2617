"""Whether a cross-fitted cells project's counts and intervals stand up to other staining. It reads no test case.

Each training and validation tile goes through the network that didn't see it, with its optical densities scaled.
Usage, in the project folder: python PATH/benchmarks/stains.py
"""

import numpy as np
import pandas as pd

from calipers.counting.cells import count_image
from calipers.counting.counter import Counter
from calipers.datasets.labelled import read_cell_case
from calipers.evaluation.counts import labelled_tiles
from calipers.networks.hardware import keep_freed_memory
from calipers.settings.params import load_params
from calipers.stages.common.fitted import load_fitted
from calipers.stages.common.job import Job
from calipers.stages.common.measuring import load_networks
from calipers.stages.common.parts import cases_in
from calipers.stages.common.tables import load_part

# Factors for the densities of red, green and blue.
STAINS = {
    "as it is": (1, 1, 1),
    "paler": (0.65, 0.65, 0.65),
    "darker": (1.5, 1.5, 1.5),
    "bluer": (1.25, 1, 0.8),
    "redder": (0.8, 1, 1.25),
}

keep_freed_memory()
job, rows = Job(load_params(), "cells"), []
method = job.task.prediction.default
fitted, known = load_fitted(job)[method], pd.concat([load_part(job, "train"), load_part(job, "validation")])
for fold, planes in known.groupby("fold"):
    counter = Counter(load_networks(job, fold)[method], fitted.recipe)
    for case in cases_in(job, planes):
        for tile, truth in labelled_tiles(*read_cell_case(case), counter):
            for stain, factors in STAINS.items():
                restained = np.rint(255 * (tile / 255) ** np.reshape(factors, (3, 1, 1))).astype(np.uint8)
                reading = counter.reading(count_image(counter, restained).tally, "plane", tile[0].size)
                lower, upper = fitted.conformal.interval(reading, fitted.conformal.confidence)
                error = reading.estimate - truth
                rows.append({"stain": stain, "MAE": abs(error), "bias": error, "coverage": lower <= truth <= upper})
print(pd.DataFrame(rows).groupby("stain", sort=False).mean().round(2))
