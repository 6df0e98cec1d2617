"""Whether a cross-fitted cells project's counts and intervals stand up to other staining. It reads no test case.

Each training and validation tile goes through the network that didn't see it, with its stain or its light changed.
A tile is flagged if its whole image is, as unlike the known cases. Dark images have no stain, and are left out.
Usage, in the project folder: python PATH/benchmarks/stains.py
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from out_of_fold import out_of_fold

from calipers.counting.cells import count_image
from calipers.counting.counter import Counter
from calipers.counting.palette import in_palette
from calipers.datasets.labelled import read_cell_case
from calipers.evaluation.counts import labelled_tiles
from calipers.imaging.darkness import is_dark
from calipers.imaging.traits import micrograph_traits
from calipers.training.jitter import dye_mixing

Change = Callable[[np.ndarray], np.ndarray]  # Of light from 0 to 1, with the colours on the last axis


def densities(*factors: float) -> Change:
    """Scale the optical densities of red, green and blue."""
    return lambda light: light ** np.array(factors)


def dyes(haematoxylin: float, eosin: float) -> Change:
    mixing = dye_mixing(np.array([haematoxylin, eosin, 1]))
    return lambda light: np.exp(np.log(light.clip(min=1 / 255)) @ mixing)


def lamp(*gains: float) -> Change:
    return lambda light: light * gains


CHANGES = {
    "as it is": lamp(1, 1, 1),
    "paler": densities(0.65, 0.65, 0.65),
    "darker": densities(1.5, 1.5, 1.5),
    "bluer": densities(1.25, 1, 0.8),
    "redder": densities(0.8, 1, 1.25),
    "more eosin": dyes(0.65, 1.5),
    "less eosin": dyes(1.3, 0.6),
    "warm light": lamp(1.05, 0.95, 0.8),
    "cold light": lamp(0.8, 0.93, 1.05),
    "dim light": lamp(0.75, 0.75, 0.75),
    "no bare glass": lambda light: np.minimum(light, np.median(light, axis=(0, 1)) + 10 / 255),
}

fitted, cases = out_of_fold("cells")
rows = []
for case, networks in cases:
    counter, (image, labels) = Counter(networks, fitted.recipe), read_cell_case(case, fitted.recipe.tiles.finds_levels)
    if is_dark(image):
        continue
    for name, change in CHANGES.items():
        changed = np.rint(255 * change(image.T / 255).clip(max=1)).astype(np.uint8).T
        traits = micrograph_traits(changed)
        calibration = fitted.conformal.suited_to(traits)
        flagged = bool(calibration.input_reason(traits))
        for tile, truth in labelled_tiles(in_palette(counter, changed), labels, counter):
            reading = counter.reading(count_image(counter, tile).tally, "plane", tile[0].size)
            lower, upper = calibration.interval(reading, calibration.confidence)
            error, covered = reading.estimate - truth, lower <= truth <= upper
            rows.append((name, abs(error), error, covered, flagged))
table = pd.DataFrame(rows, columns=["change", "MAE", "bias", "coverage", "flagged"])
print(table.groupby("change", sort=False).mean().round(2))
