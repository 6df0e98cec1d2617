"""Copy a cells data set with each object reduced to a dot, to see what outlines are worth.

Usage: python benchmarks/dots.py DATA DIR. Then train on DIR/cases.csv.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from skimage.measure import regionprops

from calipers.datasets.cases import find_cases
from calipers.imaging.micrographs import read_micrograph_labels

data, folder = map(Path, sys.argv[1:])
folder.mkdir()
rows = []
for case in find_cases(data.resolve(), "cells"):
    labels = read_micrograph_labels(case.mask)
    dots = np.zeros(labels.shape, bool)
    for region in regionprops(labels):
        dots[*np.round(region.centroid).astype(int)] = True
    Image.fromarray(dots).save(folder / f"{case.name}.png")
    rows.append({"image": case.image, "mask": f"{case.name}.png", "group": case.group})
pd.DataFrame(rows).to_csv(folder / "cases.csv", index=False)
