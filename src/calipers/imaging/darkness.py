"""Tell a dark background, as in fluorescence, from a bright one."""

import numpy as np

from calipers.imaging.tiling import spread_patches
from calipers.settings.data import DARK

PATCH = 512  # A larger image is judged by patches of this side


def brightness(grey: np.ndarray) -> float:
    return float(np.median(grey)) / 255


def is_dark(image: np.ndarray) -> bool:
    """Of an image (3, H, W)."""
    return brightness(spread_patches(image, PATCH).mean(0, dtype=np.float32)) < DARK
