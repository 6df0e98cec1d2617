"""Count a project's out-of-fold micrographs after changes, with one of the model's remedies and without."""

from collections.abc import Callable, Mapping
from itertools import product

import numpy as np
import pandas as pd
from out_of_fold import out_of_fold

from calipers.datasets.labelled import read_cell_case
from calipers.imaging.darkness import is_dark
from calipers.imaging.instances import count_labels
from calipers.models.model import Model
from calipers.settings.methods import Recipe

IMAGES = 20
Change = Callable[[np.ndarray], np.ndarray]  # Of an image (3, H, W)


def compare_counts(changes: Mapping[object, Change], other: Callable[[Recipe], Recipe], dark: bool = False) -> str:
    """A table of the saved model's whole counts on changed images, beside those with an `other` recipe.

    It takes up to 20 images of each site; with `dark`, those that have a dark background.
    """
    (_, cases), card = out_of_fold("cells"), Model.load("models/cells").card
    cards = {"default": card, "without": card.model_copy(update={"prediction": other(card.prediction)})}
    sites, rows = pd.Series([case.site for case, _ in cases]), []
    for index in sites.sample(frac=1, random_state=0).groupby(sites).head(IMAGES).index:
        case, networks = cases[index]
        image, labels = read_cell_case(case, card.prediction.tiles.finds_levels)
        if dark and not is_dark(image):
            continue
        truth = count_labels(labels)
        for (name, own), (label, change) in product(cards.items(), changes.items()):
            result = Model(own, networks, "").predict(change(image).transpose(1, 2, 0))
            error, covered = abs(result.estimate - truth), result.lower <= truth <= result.upper
            rows.append((case.site, label, name, error, covered, result.review, not (covered or result.review)))
    table = pd.DataFrame(rows, columns=["site", "change", "recipe", "MAE", "coverage", "flagged", "silent miss"])
    return table.groupby(["site", "change", "recipe"]).mean().unstack().round(2).to_string()
