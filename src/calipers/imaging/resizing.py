"""Resize the last two axes of an array of bytes."""

import numpy as np
from PIL import Image


def resized(values: np.ndarray, height: int, width: int) -> np.ndarray:
    """Bicubic, and smoothed where it shrinks."""
    if values.shape[-2:] == (height, width):
        return values
    planes = values.reshape(-1, *values.shape[-2:])
    return np.reshape(
        [Image.fromarray(plane).resize((width, height)) for plane in planes], (*values.shape[:-2], height, width)
    )


def zoomed(values: np.ndarray, zoom: float) -> np.ndarray:
    return resized(values, *(max(round(side * zoom), 1) for side in values.shape[-2:]))
