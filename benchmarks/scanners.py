"""Whether a cross-fitted tumour project stands up to other scanners and to faint tumours. It reads no test case.

Each training and validation patient is changed, and goes through the network that didn't see them.
Usage, in the project folder: python PATH/benchmarks/scanners.py
"""

from functools import partial

import nibabel as nib
import numpy as np
import pandas as pd
from out_of_fold import out_of_fold
from scipy import ndimage
from scipy.special import expit

from calipers.datasets.labelled import read_tumour_case
from calipers.imaging.scans import Scan, read_scan
from calipers.metrics.overlap import dice
from calipers.models.model import Model

LOST, RAMP_MM, BLUR_MM = 0.65, 6, 2
RADIUS_MM = 75  # Of a usual brain
Changed = tuple[nib.Nifti1Image, np.ndarray]  # The scan, and its tumour
rng = np.random.default_rng(0)


def as_it_is(scan: Scan, tumour: np.ndarray) -> Changed:
    return scan.on_own_grid(scan.voxels), tumour


def half_faded(scan: Scan, tumour: np.ndarray) -> Changed:
    """Beyond a random plane through its middle, the tumour loses `LOST` of its brightness over the head's median."""
    direction = rng.normal(size=3)
    steps = direction / np.linalg.norm(direction) * scan.spacing_mm
    depth_mm = sum(step * indices for step, indices in zip(steps, np.indices(tumour.shape, sparse=True), strict=True))
    beyond, head = expit((depth_mm - np.median(depth_mm[tumour])) / RAMP_MM), scan.voxels > 0
    near, excess = (
        ndimage.gaussian_filter(values.astype(np.float32), BLUR_MM / scan.spacing_mm)
        for values in (ndimage.binary_dilation(tumour, iterations=2), scan.voxels - np.median(scan.voxels[head]))
    )
    faded = scan.voxels - LOST * beyond * near * excess.clip(min=0)
    return scan.on_own_grid((faded.clip(min=scan.voxels[head].min()) * head).astype(np.float32)), tumour


def shaded(scan: Scan, tumour: np.ndarray, log_gain: float) -> Changed:
    """The brain's surface is brighter than its middle, or darker."""
    axes = zip(
        np.indices(tumour.shape, sparse=True), ndimage.center_of_mass(scan.voxels > 0), scan.spacing_mm, strict=True
    )
    squared = sum(((indices - middle) * step / RADIUS_MM) ** 2 for indices, middle, step in axes)
    return scan.on_own_grid((scan.voxels * np.exp(log_gain * squared)).astype(np.float32)), tumour


def tilted(scan: Scan, tumour: np.ndarray, degrees: float) -> Changed:
    voxels, head, tumour = (
        ndimage.rotate(values.astype(np.float32), degrees, (0, 1), order=1)
        for values in (scan.voxels, scan.voxels > 0, tumour)
    )
    return nib.Nifti1Image((voxels * (head > 0.5)).T, np.diag([*scan.spacing_mm[::-1], 1])), tumour > 0.5


def thickened(scan: Scan, tumour: np.ndarray, slices: int) -> Changed:
    """Each axial slice is the mean of that many."""
    voxels, head, tumour = (
        ndimage.uniform_filter1d(values.astype(np.float32), slices, axis=0)[::slices]
        for values in (scan.voxels, scan.voxels > 0, tumour)
    )
    affine = np.diag([*(scan.spacing_mm * (slices, 1, 1))[::-1], 1])
    return nib.Nifti1Image((voxels * (head > 0.5)).T, affine), tumour > 0.5


CHANGES = {
    "none": as_it_is,
    "half faded": half_faded,
    "surface 35% brighter": partial(shaded, log_gain=0.3),
    "tilted by 20 degrees": partial(tilted, degrees=20),
    "slices 5 times as thick": partial(thickened, slices=5),
}
(_, cases), card, rows = out_of_fold("tumour"), Model.load("models/tumour").card, []
for case, networks in cases:
    scan, tumour = read_tumour_case(case)
    truth = np.count_nonzero(tumour) * scan.voxel_ml
    for name, change in CHANGES.items():
        image, labels = change(scan, tumour)
        result = Model(card, networks, "").predict(image)
        overlap, error = dice(read_scan(result.maps["mask"]).voxels > 0, labels), result.estimate - truth
        rows.append((name, overlap, abs(error), error, result.lower <= truth <= result.upper, result.review))
table = pd.DataFrame(rows, columns=["change", "Dice", "MAE", "bias", "coverage", "flagged"])
print(table.groupby("change", sort=False).mean().round(3).to_string())
