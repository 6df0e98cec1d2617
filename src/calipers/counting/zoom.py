"""Find the zoom that brings a micrograph's objects to the size that the networks learned.

At another magnification they miss small objects and split large ones. Their centre map then shows it: its peaks are
low and broken, and are at their clearest at the size that they know.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from calipers.counting.counter import Counter
from calipers.imaging.darkness import is_dark
from calipers.imaging.resizing import zoomed
from calipers.imaging.tiling import is_blank, spread_patches
from calipers.settings.data import Background
from calipers.settings.methods import Scale

_ENLARGEMENTS = (2**0.5, 2, 2**1.5, 4)
_SHRINKINGS = tuple(1 / zoom for zoom in _ENLARGEMENTS)
_PATCH = 256
_QUANTILES = (0.02, 0.5, 0.98)
_FEWEST_OBJECTS = 5
# In clarity: what objects of twice or half the usual diameter cost, and how much a zoom must gain.
_SIZE_COST, _LEAST_GAIN = 0.1, 0.04
# An enlarged image has lost detail, and so may be this much less clear than any that the networks know.
_BLUR = 0.03


class Look(NamedTuple):
    """What one pass of one network makes of an image."""

    objects: int
    diameter: float  # Of an object of the mean area, in the pixels that the network saw
    clarity: float  # The centre map's mean, weighted by itself; 0.5 for perfect cones


def has_scale(counter: Counter) -> bool:
    return {"segmentation", "centre"} <= set(counter.trained.design.unet.outputs)


def background_of(image: np.ndarray) -> Background:
    return "dark" if is_dark(image) else "bright"


def look_at(counter: Counter, image: np.ndarray, zoom: float = 1) -> Look:
    """From patches spread over an image (3, H, W)."""
    patches = spread_patches(image, round(_PATCH / zoom))
    patches = patches[:, [not is_blank(patch) for patch in patches.swapaxes(0, 1)]]
    if not patches.size:
        return Look(0, 0, 0)
    maps = counter.glance(zoomed(patches, zoom))
    centre, area = maps["centre"], np.count_nonzero(maps["segmentation"] > 0.5)
    objects = sum(ndimage.label(values > 0.5)[1] for values in centre)
    clarity = float(np.square(centre).sum() / max(centre.sum(), 1))
    return Look(objects, 2 * math.sqrt(area / max(objects, 1) / math.pi), clarity)


def fit_scales(looks: Sequence[tuple[Background, Look]]) -> dict[Background, Scale]:
    """From images that the networks which looked at them had not seen."""
    scales = {}
    for background in sorted({background for background, _ in looks}):
        if own := [look for kind, look in looks if kind == background and look.objects >= _FEWEST_OBJECTS]:
            _, (least, median, most), clarities = np.quantile(own, _QUANTILES, axis=0).T.round(3).tolist()
            scales[background] = Scale(diameter=(least, median, most), least_clarity=clarities[0])
    return scales


def best_zoom(counter: Counter, image: np.ndarray) -> float:
    """1, unless the image looks unusual as it is, and both usual and clearly better at another zoom."""
    scale = counter.recipe.scales and counter.recipe.scales.get(background_of(image))
    if not scale or _is_usual(given := look_at(counter, image), scale):
        return 1
    looks, last = {zoom: look_at(counter, image, zoom) for zoom in _SHRINKINGS}, given
    for zoom in _ENLARGEMENTS:  # These cost the most, so they stop once the objects are too large
        if last.objects >= _FEWEST_OBJECTS and last.diameter > scale.diameter[2]:
            break
        looks[zoom] = last = look_at(counter, image, zoom)
    merits = {1.0: _merit(given, scale) + _LEAST_GAIN} | {
        zoom: _merit(look, scale)
        for zoom, look in looks.items()
        if look.objects >= _FEWEST_OBJECTS and _is_usual(look, scale, _BLUR)
    }
    return max(merits, key=merits.__getitem__)


def _is_usual(look: Look, scale: Scale, slack: float = 0) -> bool:
    least, _, most = scale.diameter
    return least <= look.diameter <= most and look.clarity >= scale.least_clarity - slack


def _merit(look: Look, scale: Scale) -> float:
    return look.clarity - _SIZE_COST * math.log2(max(look.diameter, 1) / max(scale.diameter[1], 1)) ** 2
