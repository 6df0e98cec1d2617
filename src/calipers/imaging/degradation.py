"""The segmentation paper's degradations of a scan, on its intensity scales."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from calipers.imaging.intensity import above_background
from calipers.imaging.scans import Scan
from calipers.settings.methods import Degradation

# The paper gives blur in pixels of a 240 mm slice resized to 256.
PAPER_PIXEL_MM = 240 / 256
# Its one setting pairs a brightness of -50 with a contrast of 0.8; the ladder scales both together.
CONTRAST_LOST_PER_LEVEL = 0.2 / 50
# Keeps a voxel that was clipped to black inside the brain's outline.
_DARKEST = 1e-6


def rayleigh_noise(signal: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Signal plus Rayleigh(sigma) noise: the paper's stand-in for Rician noise."""
    return signal + rng.rayleigh(sigma, signal.shape)


def rician_noise(signal: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """The magnitude of the signal with N(0, sigma^2) noise in its real and imaginary parts."""
    real, imaginary = rng.normal(0, sigma, (2, *signal.shape))
    return np.hypot(signal + real, imaginary)


def on_unit_scale(scan: Scan) -> Scan:
    """The background at 0, and the brightest voxel at 1."""
    voxels = above_background(scan)
    return replace(scan, voxels=voxels / voxels.max())


def degrade(scan: Scan, kind: Degradation, severity: float, seed: int) -> Scan:
    """The scan on a scale of 0 to 1, degraded within the brain, as if before skull stripping.

    `severity` is a sigma in the paper's pixels for blur, a sigma on the scale 0 to 1 for noise,
    and the levels of 255 taken away for brightness.
    """
    unit = on_unit_scale(scan).voxels
    brain = unit != 0
    if kind == "blur":
        sigma = severity * PAPER_PIXEL_MM / scan.spacing_mm[1:]
        values = ndimage.gaussian_filter(unit, sigma, axes=(1, 2))[brain]
    elif kind == "brightness":
        values = (1 - CONTRAST_LOST_PER_LEVEL * severity) * unit[brain] - severity / 255
    else:
        noise = rayleigh_noise if kind == "rayleigh" else rician_noise
        values = noise(unit[brain], severity, np.random.default_rng(seed))
    unit[brain] = np.maximum(values, _DARKEST)
    return replace(scan, voxels=unit)
