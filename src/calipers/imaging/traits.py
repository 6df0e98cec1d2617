"""A few numbers that describe an input whatever the model, by which a strange one is noticed."""

import numpy as np
from scipy import ndimage

from calipers.imaging.darkness import PATCH, brightness
from calipers.imaging.intensity import standardise
from calipers.imaging.scans import Scan
from calipers.imaging.tiling import spread_patches

_SLICES = np.linspace(0.35, 0.8, 8)  # Shares of the head's height
_RIM_MM = 8


def scan_traits(scan: Scan, levels: np.ndarray) -> dict[str, float]:
    """`levels` are the scan's, standardised. Those of further sequences are numbered from 2."""
    traits = {"head": float(np.log(np.count_nonzero(levels) * scan.voxel_ml)), **_texture(levels, scan.spacing_mm[1:])}
    for number, other in enumerate(scan.companions, start=2):
        traits |= {f"{name}_{number}": v for name, v in _texture(standardise(other), scan.spacing_mm[1:]).items()}
    return traits


def _texture(levels: np.ndarray, spacing_mm: np.ndarray) -> dict[str, float]:
    occupied = np.flatnonzero(levels.any(axis=(1, 2)))
    slices = levels[occupied[(_SLICES * len(occupied)).astype(int)]].astype(np.float32)
    depth = np.stack([ndimage.distance_transform_edt(ndimage.binary_fill_holes(s), spacing_mm) for s in slices > 0])
    inside = depth > min(_RIM_MM, depth.max() / 2)
    smoothed = _smoothed(slices, spacing_mm)
    # White matter is the flattest tissue. It is the brightest on T1, the darkest on T2, and between on FLAIR.
    slope = np.hypot(*(ndimage.correlate1d(smoothed[2], [-1, 0, 1], axis) / spacing_mm[axis - 1] for axis in (1, 2)))
    slope = ndimage.gaussian_filter(slope, 2 / spacing_mm, axes=(1, 2))[inside]
    tissue = smoothed[1][inside]
    flat = np.median(tissue[slope <= np.quantile(slope, 0.15)])
    return {"contrast": float(np.mean(tissue < flat)), **_detail(smoothed, inside)}


def micrograph_traits(image: np.ndarray) -> dict[str, float]:
    """From an image (3, H, W), or from patches spread over a large one."""
    patches = spread_patches(image, PATCH)
    red, green, blue = patches.mean((1, 2, 3)) / 255
    grey = patches.mean(0, dtype=np.float32)
    colour = {"brightness": brightness(grey), "red": float(red - green), "blue": float(blue - green)}
    colour["coloured"] = float((patches != patches[0]).any())
    colour["levels"] = float(np.log(np.count_nonzero(np.bincount(patches.ravel()))))
    return colour | _detail(_smoothed(grey, np.ones(2)), np.ones(grey.shape, bool))


def _smoothed(planes: np.ndarray, spacing: np.ndarray) -> list[np.ndarray]:
    return [ndimage.gaussian_filter(planes, sigma / spacing, axes=(1, 2)) for sigma in (0, 1, 2, 4)]


def _detail(smoothed: list[np.ndarray], inside: np.ndarray) -> dict[str, float]:
    """The finest band of detail and the next, each against a coarse one that blur and noise alter little."""
    fine, middle, coarse = (np.abs(band[inside]).mean() + 1e-3 for band in np.diff(smoothed, axis=0))
    return {"sharpness": float(np.log(middle / coarse)), "noise": float(np.log(fine / coarse))}
