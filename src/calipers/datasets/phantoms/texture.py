"""Smooth random fields."""

import numpy as np
from scipy import ndimage


def smooth_noise(shape: tuple[int, ...], sigma: float | np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gaussian-filtered noise with a standard deviation of 1."""
    field = ndimage.gaussian_filter(rng.standard_normal(shape, dtype=np.float32), sigma)
    return (field - field.mean()) / field.std()
