"""Whether a cross-fitted cells project counts fluorescence as cameras save it. It reads no test case.

Up to 20 dark training and validation images get a gain, an offset, hot pixels, or a haze with photon noise.
Usage, in the project folder: python PATH/benchmarks/cameras.py
"""

from functools import partial

import numpy as np
from changed_images import compare_counts

from calipers.settings.methods import Recipe


def saved(image: np.ndarray, bits: int = 16, gain: float = 1, offset: int = 0, hot_pixels: int = 0) -> np.ndarray:
    pixels = np.rint(image * float(gain) + offset)
    pixels[:, *np.random.default_rng(0).integers(image.shape[1:], size=(hot_pixels, 2)).T] = np.inf
    return pixels.clip(max=2**bits - 1).astype(f"uint{bits}")


def widefield(image: np.ndarray, gain: float, haze: int) -> np.ndarray:
    """Photons above an offset of 100. The corners get 30% less light."""
    rows, columns = (np.linspace(-1, 1, side) for side in image.shape[1:])
    lamp = 1 - 0.15 * np.add.outer(rows**2, columns**2)
    return saved(np.random.default_rng(0).poisson(lamp * (image[:1] * float(gain) + haze)), offset=100)


def by_depth(recipe: Recipe) -> Recipe:
    return recipe.model_copy(update={"prepare": recipe.tiles.model_copy(update={"finds_levels": False})})


changes = {
    "as they are": partial(saved, bits=8),
    "8 bits, + 60": partial(saved, bits=8, offset=60),
    "8 bits, x 0.25": partial(saved, bits=8, gain=0.25),
    "8 bits, x 0.125": partial(saved, bits=8, gain=0.125),
    "16 bits, x 4 + 500": partial(saved, gain=4, offset=500),
    "16 bits, x 8 + 100": partial(saved, gain=8, offset=100),
    "16 bits, x 8 + 100, 10 hot pixels": partial(saved, gain=8, offset=100, hot_pixels=10),
    "16 bits, x 16 + 32768": partial(saved, gain=16, offset=32768),
    "widefield, x 4, haze 600": partial(widefield, gain=4, haze=600),
    "widefield, x 1, haze 100": partial(widefield, gain=1, haze=100),
}
print(compare_counts(changes, by_depth, dark=True))
