"""Cut micrographs into tiles."""

import numpy as np
from scipy import ndimage

from calipers.settings.data import STRIDE

Window = tuple[slice, slice]
_PATCH = 4
_FAINT_LEVELS = 16
_THINNED_SIDE, _PATCHES_ACROSS = 512, 3


def tile_windows(shape: tuple[int, ...], size: int) -> list[Window]:
    """Tiles that cover the last two axes without overlap. Those at the far edges may be smaller."""
    height, width = shape[-2:]
    return [
        (slice(top, min(top + size, height)), slice(left, min(left + size, width)))
        for top in range(0, height, size)
        for left in range(0, width, size)
    ]


def full_tile_windows(shape: tuple[int, ...], size: int) -> list[Window]:
    """The tiles that are trained on and scored: all of full size, unless the image itself is smaller."""
    height, width = (side if side < size else side - side % size for side in shape[-2:])
    return tile_windows((height, width), size)


def fits_tile(shape: tuple[int, ...], size: int) -> bool:
    return max(shape[-2:]) <= size


def thinned(image: np.ndarray) -> np.ndarray:
    """Every nth pixel of a large image (3, H, W), which is enough to judge its colours."""
    step = max(max(image.shape[1:]) // _THINNED_SIDE, 1)
    return image[:, ::step, ::step]


def spread_patches(image: np.ndarray, side: int) -> np.ndarray:
    """(3, N, side, side): up to nine patches, spread evenly over an image (3, H, W). A smaller one is kept whole."""
    tops, lefts = (
        np.linspace(0, max(length - side, 0), min(-(-length // side), _PATCHES_ACROSS)).astype(int)
        for length in image.shape[1:]
    )
    patches = [image[:, top : top + side, left : left + side] for top in tops for left in lefts]
    return np.stack(patches, axis=1)


def within(points: np.ndarray, window: Window | None) -> np.ndarray:
    """Those of the points (K, 2) that lie in the window, if there is one."""
    if window is None:
        return points
    starts, stops = np.array([(side.start, side.stop) for side in window]).T
    return points[((points >= starts) & (points < stops)).all(axis=1)]


def in_whole_strides(length: int) -> int:
    """The least side, of this length or more, that every network takes."""
    return -(-length // STRIDE) * STRIDE


def pad_to(values: np.ndarray, height: int, width: int, fill: int = 0) -> np.ndarray:
    """Pad the last two axes at their far ends."""
    margins = [(0, 0)] * (values.ndim - 2) + [(0, height - values.shape[-2]), (0, width - values.shape[-1])]
    return np.pad(values, margins, constant_values=fill)


def is_blank(image: np.ndarray) -> bool:
    """Whether an image (3, H, W) is one level but for faint noise. Networks have never seen such, and would guess."""
    grey = image.mean(0, dtype=np.float32)
    if (spread := np.ptp(ndimage.uniform_filter(grey, _PATCH, mode="wrap"))) >= _FAINT_LEVELS:
        return False
    # Over the largest block, the local means of white noise span about 10 of their sd.
    noise = np.diff(grey.ravel(), prepend=grey[0, 0]).std() / np.sqrt(2)
    return bool(spread <= 1 + 13 * noise / _PATCH)
