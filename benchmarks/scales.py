"""Whether a cross-fitted cells project's counts and intervals stand up to other magnifications. It reads no test case.

Up to 20 training and validation images of each site are resized, and go whole through the network that didn't see them.
Usage, in the project folder: python PATH/benchmarks/scales.py
"""

import pandas as pd
from out_of_fold import out_of_fold

from calipers.datasets.labelled import read_cell_case
from calipers.imaging.instances import count_labels
from calipers.imaging.resizing import zoomed
from calipers.models.model import Model

MAGNIFICATIONS = (0.3, 0.5, 0.75, 1, 1.5, 2, 3)
IMAGES = 20

_, cases = out_of_fold("cells")
card = Model.load("models/cells").card
cards = {
    "matched": card,
    "as given": card.model_copy(update={"prediction": card.prediction.model_copy(update={"scales": {}})}),
}
rows = []
sites = pd.Series([case.site for case, _ in cases])
for index in sites.sample(frac=1, random_state=0).groupby(sites).head(IMAGES).index:
    case, networks = cases[index]
    image, labels = read_cell_case(case)
    truth = count_labels(labels)
    for name, own in cards.items():
        model = Model(own, networks, "")
        for magnification in MAGNIFICATIONS:
            result = model.predict(zoomed(image, magnification).transpose(1, 2, 0))
            error, covered = abs(result.estimate - truth), result.lower <= truth <= result.upper
            rows.append((case.site, magnification, name, error, covered, result.review, not (covered or result.review)))
table = pd.DataFrame(rows, columns=["site", "magnification", "scale", "MAE", "coverage", "flagged", "silent miss"])
print(table.groupby(["site", "magnification", "scale"]).mean().unstack().round(2).to_string())
