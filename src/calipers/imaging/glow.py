"""Find the background under glowing objects, as in fluorescence. Lamps and lenses make it uneven."""

import numpy as np
from numpy.polynomial.polynomial import polyvander2d

from calipers.imaging.tiling import spread_patches

_SAMPLES_ACROSS, _DEGREE, _REFITS = 64, 2, 8
_PATCH = 256
# Objects glow if they rise this many times as far above the background as anything sinks below it, and as its noise.
_GLOW = 3
# Phase contrast has bright halos too, but dark bodies. So only noise may sink by more than this share of the rise.
_MOST_SINK, _NOISE_SDS = 0.1, 3


def ground_under_glow(light: np.ndarray, eroded: np.ndarray, dilated: np.ndarray) -> np.ndarray | None:
    """A smooth surface, shaped as `light` (H, W); None unless the objects glow.

    The other two are the least and the most around each pixel. Zeros are first taken for padding, as around a mosaic.
    """
    for seen in (eroded > 0, eroded >= 0):
        if (surface := _surface(light, seen)) is not None:
            noise = noise_of(light - surface)
            rise, sink = (gap.max(where=seen, initial=0) for gap in (eroded - surface, surface - dilated))
            if rise > _GLOW * max(sink, noise) and sink <= max(_MOST_SINK * rise, _NOISE_SDS * noise):
                return surface
    return None


def noise_of(values: np.ndarray) -> float:
    """Its sd in an image (H, W). The median step between neighbours is about that."""
    steps = np.abs(np.diff(spread_patches(values[None], _PATCH).ravel()))
    return float(np.median(steps)) if steps.size else 0


def _surface(light: np.ndarray, seen: np.ndarray) -> np.ndarray | None:
    """Least trimmed squares: it follows the half of the samples that it fits best, starting from the darker half."""
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) for side in light.shape)
    grid = tuple(slice(None, None, -(-side // _SAMPLES_ACROSS)) for side in light.shape)
    rows, columns = np.nonzero(seen[grid])
    if not rows.size:
        return None
    values = light[grid][rows, columns].astype(float)
    terms = polyvander2d(down[grid[0]][rows], across[grid[1]][columns], (_DEGREE, _DEGREE))
    misses = values
    for _ in range(_REFITS):
        kept = misses <= np.median(misses)
        weighted = terms.T * kept
        weights = np.linalg.lstsq(weighted @ terms, weighted @ values)[0]
        misses = np.abs(values - terms @ weights)
    weights = weights.reshape(_DEGREE + 1, -1).astype(np.float32)
    powers_down, powers_across = (np.vander(axis, _DEGREE + 1, increasing=True) for axis in (down, across))
    return (powers_down @ weights @ powers_across.T).astype(np.float32, copy=False)
