"""Whether a cross-fitted cells project's counts and intervals stand up to other staining. It reads no test case.

Each training and validation tile goes through the network that didn't see it, with its optical densities scaled.
A tile is flagged if its whole image is, as unlike the known cases. Dark images have no stain, and are left out.
Usage, in the project folder: python PATH/benchmarks/stains.py
"""

import numpy as np
import pandas as pd
from out_of_fold import out_of_fold

from calipers.calibration.familiarity import DARK
from calipers.counting.cells import count_image
from calipers.counting.counter import Counter
from calipers.datasets.labelled import read_cell_case
from calipers.evaluation.counts import labelled_tiles
from calipers.imaging.traits import micrograph_traits

# Factors for the densities of red, green and blue.
STAINS = {
    "as it is": (1, 1, 1),
    "paler": (0.65, 0.65, 0.65),
    "darker": (1.5, 1.5, 1.5),
    "bluer": (1.25, 1, 0.8),
    "redder": (0.8, 1, 1.25),
}

fitted, cases = out_of_fold("cells")
rows = []
for case, networks in cases:
    counter, (image, labels) = Counter(networks, fitted.recipe), read_cell_case(case)
    if micrograph_traits(image)["brightness"] < DARK:
        continue
    for stain, factors in STAINS.items():
        restained = np.rint(255 * (image / 255) ** np.reshape(factors, (3, 1, 1))).astype(np.uint8)
        traits = micrograph_traits(restained)
        calibration = fitted.conformal.suited_to(traits)
        flagged = bool(calibration.input_reason(traits))
        for tile, truth in labelled_tiles(restained, labels, counter):
            reading = counter.reading(count_image(counter, tile).tally, "plane", tile[0].size)
            lower, upper = calibration.interval(reading, calibration.confidence)
            error, covered = reading.estimate - truth, lower <= truth <= upper
            rows.append((stain, abs(error), error, covered, flagged))
table = pd.DataFrame(rows, columns=["stain", "MAE", "bias", "coverage", "flagged"])
print(table.groupby("stain", sort=False).mean().round(2))
