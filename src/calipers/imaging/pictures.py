"""Pictures of a case: overlays at full size, and the small previews of a report."""

import base64
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from calipers.imaging.maps import Maps
from calipers.imaging.slicing import SlicedScan
from calipers.metrics.overlap import bounding_box

Previews = dict[str, str]  # From a caption to a JPEG in base64
_PREVIEW_SIDE = 320
_GREEN, _ORANGE, _BLUE = (0, 255, 0), (255, 145, 0), (70, 170, 255)
_RADIUS = 3
_HEAT = np.array([(0, 0, 0), (120, 28, 109), (237, 105, 37), (252, 255, 164)])


def cell_overlay(image: np.ndarray, points: np.ndarray) -> Image.Image:
    """The image (3, H, W) with a dot at each (row, column)."""
    return _dotted(Image.fromarray(np.moveaxis(image, 0, -1)), points, _RADIUS)


def lesion_overlay(sliced: SlicedScan, mask: np.ndarray) -> Image.Image:
    """The slice with the most lesion."""
    shown = _shown_slice(sliced, mask)
    grey = _grey(sliced.levels[shown])
    tinted = (grey + _GREEN) / 2
    colour = np.where(mask[shown, ..., None], tinted, grey).astype(np.uint8)
    height, width = (round(2 * side) for side in _extent_mm(sliced, grey).tolist())
    return Image.fromarray(_upright(colour)).resize((width, height), Image.Resampling.NEAREST)


def cell_previews(image: np.ndarray, points: np.ndarray, uncertainty: np.ndarray) -> Previews:
    """`uncertainty` (H, W) runs from 0 to 255."""
    zoom = _PREVIEW_SIDE / max(uncertainty.shape)
    size = (max(round(uncertainty.shape[1] * zoom), 1), max(round(uncertainty.shape[0] * zoom), 1))
    small = Image.merge("RGB", [Image.fromarray(channel).resize(size, reducing_gap=2) for channel in image])
    doubt = np.asarray(Image.fromarray(uncertainty).resize(size, reducing_gap=2)) / 255
    pictures = {
        "Image": np.asarray(small),
        "Objects counted": np.asarray(_dotted(small.copy(), points * zoom, float(np.clip(4 * zoom, 1, _RADIUS)))),
        "Uncertainty": _heat(np.asarray(small.convert("L"))[..., None], doubt),
    }
    return {caption: _encoded(pixels) for caption, pixels in pictures.items()}


def scan_previews(
    sliced: SlicedScan, maps: Maps, outer: np.ndarray | None = None, truth: np.ndarray | None = None
) -> Previews:
    """The slice with the most in its mask. Both uncertainties keep one scale, so that cases can be compared."""
    shown = _shown_slice(sliced, maps.mask if truth is None else maps.mask | truth)
    rows, columns = bounding_box(sliced.levels.max(axis=0))
    extent_mm = _extent_mm(sliced, sliced.levels[0, rows, columns])
    height, width = np.maximum(extent_mm * _PREVIEW_SIDE / extent_mm.max(), 1).astype(int)

    def view(plane: np.ndarray) -> np.ndarray:
        values = Image.fromarray(_upright(plane[rows, columns]).astype(np.float32))
        return np.asarray(values.resize((width, height), Image.Resampling.BILINEAR))

    grey = _grey(view(sliced.levels[shown]))
    outlined = grey.repeat(3, axis=2)
    named: list[str] = []
    for name, colour, region in (
        ("outer mask (blue)", _BLUE, outer),
        ("truth (green)", _GREEN, truth),
        ("mask (orange)", _ORANGE, maps.mask),
    ):
        if region is not None:
            inside = view(region[shown]) > 0.5
            outlined[inside & ~ndimage.binary_erosion(inside, iterations=2)] = colour
            named.insert(0, name)
    one = Maps(maps.scan, maps.probability[shown], maps.epistemic[shown])
    pictures = {
        ", ".join(named).capitalize(): outlined,
        "Aleatoric, 0 to 0.25": _heat(grey, view(one.aleatoric) / 0.25),
        "Epistemic, 0 to 0.1": _heat(grey, view(one.epistemic) / 0.1),
    }
    return {caption: _encoded(pixels) for caption, pixels in pictures.items()}


def _shown_slice(sliced: SlicedScan, mask: np.ndarray) -> int:
    return int(np.count_nonzero(mask if mask.any() else sliced.head, axis=(1, 2)).argmax())


def _upright(plane: np.ndarray) -> np.ndarray:
    """As radiologists view it: anterior up, the patient's left on the right."""
    return plane[::-1, ::-1]


def _extent_mm(sliced: SlicedScan, plane: np.ndarray) -> np.ndarray:
    spacing = sliced.scan.spacing_mm[1:]
    return spacing * plane.shape[:2]


def _grey(levels: np.ndarray) -> np.ndarray:
    return (levels * 1.5).clip(max=255)[..., None]


def _heat(grey: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The anatomy shows through where there is no doubt."""
    colour = np.stack([np.interp(share, np.linspace(0, 1, len(_HEAT)), channel) for channel in _HEAT.T], axis=-1)
    opacity = np.clip(0.55 + 3 * share, 0, 1)[..., None]
    return opacity * colour + (1 - opacity) * grey


def _dotted(picture: Image.Image, points: np.ndarray, radius: float) -> Image.Image:
    pen = ImageDraw.Draw(picture)
    for row, column in points:
        pen.circle((column, row), radius, fill=_GREEN, outline="black" if radius > 2 else None)
    return picture


def _encoded(pixels: np.ndarray) -> str:
    Image.fromarray(pixels.astype(np.uint8)).save(buffer := BytesIO(), "JPEG", quality=85, subsampling=0)
    return base64.b64encode(buffer.getvalue()).decode()
