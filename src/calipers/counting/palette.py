"""Bring a stained micrograph's colours back to those that the networks learned from.

Networks tell nuclei by their hue, so another lamp, camera or stain moves a whole image's count one way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from calipers.counting.counter import Counter
from calipers.imaging.darkness import is_dark
from calipers.imaging.stain import are_dyed, hue_of, restained, white_of
from calipers.imaging.tiling import in_whole_strides, pad_to, spread_patches, thinned
from calipers.settings.methods import Palette

_QUANTILES = (0.01, 0.5, 0.99)
_STAINED_SHARE = 0.9
_PATCH = 256
# Objects of this many pixels in all, about one nucleus, earn half of the shift in hue.
_HALF_TRUST = 500


class Colours(NamedTuple):
    white: np.ndarray
    hue: float  # Of the objects
    stained: bool


def colours_of(image: np.ndarray, labels: np.ndarray) -> Colours | None:
    """None if it is dark, or has no object."""
    if is_dark(image) or not (inside := labels > 0).any():
        return None
    white, objects = white_of(image), image[:, inside]
    absorbs = objects.mean() < thinned(image).mean()
    return Colours(white, hue_of(objects, white), bool(absorbs) and are_dyed(objects, white))


def fit_palette(images: Sequence[Colours]) -> Palette | None:
    """None unless nearly all are stained. In other images the brightest pixels are cells or halos, and no glass."""
    if not images or np.mean([image.stained for image in images]) < _STAINED_SHARE:
        return None
    spans = np.quantile([[*image.white, image.hue] for image in images], _QUANTILES, axis=0)
    *white, (least, _, most) = spans.T.round(4).tolist()
    return Palette(white=white, hue=(least, most))


def in_palette(counter: Counter, image: np.ndarray) -> np.ndarray:
    """Colours within the palette stay as they are."""
    palette = counter.recipe.palette
    if palette is None or is_dark(image):
        return image
    white = white_of(image)
    new_white = np.array([_reflected(level, *span) for level, span in zip(white, palette.white, strict=True)])
    # The darkest pixels would not do: in an image without nuclei they are stroma, which would turn blue.
    objects = _object_colours(counter, restained(spread_patches(image, _PATCH), white, new_white))
    shift = 0.0
    if pixels := objects.shape[1]:
        hue = hue_of(objects, new_white)
        # Only to the range's edge: some patients' nuclei are redder by nature, and are counted well as they are.
        shift = (np.clip(hue, *palette.hue) - hue) * pixels / (pixels + _HALF_TRUST)
    return restained(image, white, new_white, shift)


def _reflected(value: float, least: float, median: float, most: float) -> float:
    """As far inside the range as it lay outside, up to the median. So a small change of colour makes no jump."""
    if value < least:
        return min(2 * least - value, median)
    return max(2 * most - value, median) if value > most else value


def _object_colours(counter: Counter, patches: np.ndarray) -> np.ndarray:
    """(3, K): the pixels of patches (3, N, H, W) that one pass of one network takes for objects."""
    height, width = patches.shape[2:]
    # Padded for any decoder: a stored model's counts depend on it.
    maps = counter.glance(pad_to(patches, in_whole_strides(height), in_whole_strides(width)))
    return patches[:, maps.get("segmentation", maps[counter.readouts[0]])[:, :height, :width] > 0.5]
