"""Pictures of where the counted objects are."""

import numpy as np
from PIL import Image, ImageDraw

from calipers.imaging.slicing import SlicedScan

_MARK = (0, 255, 0)
_RADIUS = 3


def cell_overlay(image: np.ndarray, points: np.ndarray) -> Image.Image:
    """The image (3, H, W) with a dot at each (row, column)."""
    picture = Image.fromarray(np.moveaxis(image, 0, -1))
    pen = ImageDraw.Draw(picture)
    for row, column in points:
        pen.circle((column, row), _RADIUS, fill=_MARK, outline="black")
    return picture


def lesion_overlay(sliced: SlicedScan, mask: np.ndarray) -> Image.Image:
    """The slice with the most lesion, as radiologists view it: anterior up, the patient's left on the right."""
    shown = (mask if mask.any() else sliced.head).sum(axis=(1, 2)).argmax()
    grey = np.minimum(sliced.levels[shown] * 1.5, 255)[..., None]
    colour = np.where(mask[shown, ..., None], (grey + _MARK) / 2, grey).astype(np.uint8)
    height, width = np.rint(2 * np.array(grey.shape[:2]) * sliced.scan.spacing_mm[1:]).astype(int)
    return Image.fromarray(colour[::-1, ::-1]).resize((width, height), Image.Resampling.NEAREST)
