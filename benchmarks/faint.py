"""Whether a cross-fitted tumour project's masks and intervals stand up to faint tumours. It reads no test case.

Each training and validation patient goes through the network that didn't see them, with half of the tumour faded.
Usage, in the project folder: python PATH/benchmarks/faint.py
"""

from dataclasses import replace

import numpy as np
from out_of_fold import out_of_fold
from scipy import ndimage
from scipy.special import expit

from calipers.datasets.labelled import read_tumour_case
from calipers.imaging.scans import Scan
from calipers.imaging.slicing import slice_scan
from calipers.metrics.overlap import dice
from calipers.segmentation.segment import segment

LOST, RAMP_MM, BLUR_MM = 0.65, 6, 2


def half_faded(scan: Scan, tumour: np.ndarray, rng: np.random.Generator) -> Scan:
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
    return replace(scan, voxels=(faded.clip(min=scan.voxels[head].min()) * head).astype(np.float32))


fitted, cases = out_of_fold("tumour")
recipe, confidence, rng, rows = fitted.recipe, fitted.conformal.confidence, np.random.default_rng(0), []
for case, networks in cases:
    scan, tumour = read_tumour_case(case)
    sliced = slice_scan(half_faded(scan, tumour, rng), recipe.slices)
    result = segment(sliced, networks.draws(recipe), masking=recipe.mask)
    lower, upper = fitted.conformal.interval(result.reading(confidence), confidence)
    truth = np.count_nonzero(tumour) * scan.voxel_ml
    rows.append((dice(result.mask, tumour), result.volume_ml - truth, lower <= truth <= upper, (upper - lower) / truth))
dices, errors, covered, widths = np.transpose(rows)
print(
    f"Dice {dices.mean():.3f}; MAE {np.abs(errors).mean():.1f} mL, bias {errors.mean():+.1f}; "
    f"{covered.sum():.0f} of {len(rows)} covered; median width {np.median(widths):.0%} of the truth"
)
