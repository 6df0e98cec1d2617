"""Fluorescence that was saved in a false colour, as DAPI is in blue."""

import numpy as np

from calipers.imaging.tiling import thinned
from calipers.settings.data import DARK

# The share of an image's energy that lies along one colour. JPEG's noise leaves more than this; a second dye doesn't.
_ONE_HUE = 0.98


def without_tint(image: np.ndarray) -> np.ndarray:
    """A dark image (3, H, W) of one hue, as the grey of its brightest channel. Any other image stays as it is."""
    colours = thinned(image).reshape(3, -1) / 255
    energies = np.linalg.eigvalsh(colours @ colours.T)
    brightest = colours.sum(1).argmax()
    if np.median(colours[brightest]) >= DARK or energies[-1] < _ONE_HUE * energies.sum():
        return image
    return np.broadcast_to(image[brightest], image.shape)
