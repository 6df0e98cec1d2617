"""From a micrograph's own numbers to bytes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from calipers.imaging.glow import ground_under_glow, noise_of
from calipers.imaging.tiling import thinned

_FULL_SCALES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16, 32))
_HOT = 4  # A hot pixel is this many times as bright as any whole patch of 3 x 3
# As bytes: the brightest background that stays as it is, and where a brighter one is put.
_MOST_BLACK, _USUAL_BLACK = 24, 8
# Objects of this many levels are underexposed. Anything fainter is more likely the debris of an empty well.
_DIM, _DIM_GAIN = (10, 48), 4
_MOST_NOISE, _MOST_BLUR = 3, 1.5  # An sd in bytes, and one in pixels


def by_depth(pixels: np.ndarray) -> np.ndarray:
    """Scaled from the smallest usual range that holds them."""
    if pixels.dtype == np.uint8:
        return pixels
    peak = float(pixels.max())
    return _as_bytes(pixels, 1 if pixels.dtype.kind not in "iu" and peak <= 1 else _full_scale(peak))


def by_content(pixels: np.ndarray) -> np.ndarray:
    """As `by_depth`, for pixels (H, W, C), but without hot pixels, or the background and the noise of fluorescence.

    A camera's offset would pass for a bright field, and one hot pixel would squeeze all else into a few levels.
    """
    channels = np.moveaxis(pixels, -1, 0)
    lit = np.array([channel.any() for channel in channels])
    seen = thinned(channels)[lit]
    if (seen == seen[:1]).all():  # Grey, or a false colour such as pure blue or cyan
        return _levelled(pixels[..., lit.argmax(), None], may_glow=True) * lit
    return pixels if pixels.dtype == np.uint8 else _levelled(pixels, may_glow=False)


def _levelled(pixels: np.ndarray, may_glow: bool) -> np.ndarray:
    if pixels.dtype.kind not in "iu":
        pixels = pixels.astype(np.float32) * (2**16 - 1 if pixels.max() <= 1 else 1)
    light = pixels.max(2)
    eroded = _around(np.minimum, light)
    ground = ground_under_glow(light, eroded, _around(np.maximum, light)) if may_glow else None
    black = np.zeros((1, 1), np.float32) if ground is None else ground
    solid = (eroded - black).max()
    above = light - black
    hot = above > _HOT * solid
    rise, peak = (float(levels.max(where=~hot, initial=0)) for levels in (above, light))
    is_dim = ground is not None and _DIM[0] <= solid and rise < _DIM[1]
    span = 255 / _DIM_GAIN if is_dim else _full_scale(rise)
    # Smoothing would hide how few levels a dim image has, which flags it.
    noise = 0 if ground is None or is_dim else 255 / span * noise_of(above)
    del light, eroded, above  # The largest images take gigabytes for each
    values = pixels.astype(np.float32)
    if ground is not None and hot.any():  # Where nothing larger glows, they may be the objects
        values[hot] = _medians_around(pixels, hot)
    if noise > _MOST_NOISE:  # Networks take it for specks, and mind a little blur far less
        ndimage.gaussian_filter(values, min(0.4 + noise / 12, _MOST_BLUR), output=values, axes=(0, 1))
    if 255 * black.mean() / span <= _MOST_BLACK:
        return _as_bytes(values, span if is_dim else _full_scale(peak))
    values -= black[..., None] - _USUAL_BLACK * span / 255
    return _as_bytes(values, span)


def _around(pick: np.ufunc, values: np.ndarray) -> np.ndarray:
    """The least or the most in each 3 x 3, several times as fast as SciPy's filters."""
    framed = np.pad(values, 1, "edge")
    rows = pick(pick(framed[:-2], framed[1:-1]), framed[2:])
    return pick(pick(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def _medians_around(values: np.ndarray, where: np.ndarray) -> np.ndarray:
    framed = np.pad(values, [(1, 1), (1, 1), (0, 0)], "reflect")
    return np.median(sliding_window_view(framed, (3, 3), (0, 1))[where], axis=(2, 3))


def _full_scale(peak: float) -> float:
    return next((top for top in _FULL_SCALES if peak <= top), peak)


def _as_bytes(pixels: np.ndarray, span: float) -> np.ndarray:
    levels = pixels.astype(np.float32, copy=False) * (255 / span)
    return np.rint(levels.clip(0, 255, out=levels), out=levels).astype(np.uint8)
