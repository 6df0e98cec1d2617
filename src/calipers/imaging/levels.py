"""From a micrograph's own numbers to bytes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from calipers.imaging.tiling import thinned

_FULL_SCALES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16, 32))
_SOLID = 3  # The side of the smallest patch that can be an object, and not a fault of the sensor
# Objects glow if they rise this many times as far above the median as anything sinks below it.
_GLOW = 3
_HOT = 4  # A hot pixel is this many times as bright as any solid patch
# As bytes: the brightest background that stays as it is, and where a brighter one is put.
_MOST_BLACK, _USUAL_BLACK = 16, 8
# Objects of this many levels are underexposed. Anything fainter is more likely the debris of an empty well.
_DIM, _DIM_GAIN = (10, 48), 4


def by_depth(pixels: np.ndarray) -> np.ndarray:
    """Scaled from the smallest usual range that holds them."""
    if pixels.dtype == np.uint8:
        return pixels
    peak = float(pixels.max())
    return _as_bytes(pixels, 0, 1 if pixels.dtype.kind not in "iu" and peak <= 1 else _full_scale(peak))


def by_content(pixels: np.ndarray) -> np.ndarray:
    """As `by_depth`, for pixels (H, W, C), once the background of fluorescence and any hot pixels are set aside.

    A camera's offset would pass for a bright field, and one hot pixel would squeeze all else into a few levels.
    """
    has_one_colour = _has_one_colour(pixels)
    if pixels.dtype == np.uint8 and not has_one_colour:
        return pixels
    values = pixels.astype(np.float32)
    if pixels.dtype.kind not in "iu" and values.max() <= 1:
        values *= 2**16 - 1
    light = values.max(2)
    solid = float(ndimage.minimum_filter(light, _SOLID).max())
    ground = _ground_under_glow(light, solid) if has_one_colour else None
    black = ground or 0
    hot = light - black > _HOT * (solid - black)
    peak = float(light.max(where=~hot, initial=0))
    if hot.any():
        values[hot] = _medians_around(values, hot)
    is_dim = ground is not None and _DIM[0] <= solid - black and peak - black < _DIM[1]
    span = 255 / _DIM_GAIN if is_dim else _full_scale(peak - black)
    if 255 * black / span <= _MOST_BLACK:
        return _as_bytes(values, 0, span if is_dim else _full_scale(peak))
    return _as_bytes(values, black - _USUAL_BLACK * span / 255, span)


def _has_one_colour(pixels: np.ndarray) -> bool:
    """Grey, or a false colour such as pure blue or cyan."""
    lit = [channel for channel in thinned(np.moveaxis(pixels, -1, 0)) if channel.any()]
    return all(np.array_equal(channel, lit[0]) for channel in lit[1:])


def _ground_under_glow(light: np.ndarray, solid: float) -> float | None:
    """The darkest solid patch, if the objects glow. Zeros are first taken for padding, as around a mosaic."""
    patches = ndimage.maximum_filter(light, _SOLID)
    for seen in (patches[patches > 0], patches):
        if seen.size and solid - (median := np.median(seen)) > _GLOW * (median - seen.min()):
            return float(seen.min())
    return None


def _medians_around(values: np.ndarray, where: np.ndarray) -> np.ndarray:
    framed = np.pad(values, [(1, 1), (1, 1), (0, 0)], "reflect")
    return np.median(sliding_window_view(framed, (3, 3), (0, 1))[where], axis=(2, 3))


def _full_scale(peak: float) -> float:
    return next((top for top in _FULL_SCALES if peak <= top), peak)


def _as_bytes(pixels: np.ndarray, black: float, span: float) -> np.ndarray:
    return np.rint((pixels.astype(np.float32, copy=False) - black) * (255 / span)).clip(0, 255).astype(np.uint8)
