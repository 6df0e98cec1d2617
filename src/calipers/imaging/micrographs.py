"""Micrographs as RGB bytes, and their masks as instance labels."""

import math
from pathlib import Path
from threading import Lock

import numpy as np
import tifffile
from PIL import Image, ImageOps

from calipers.errors import InputError
from calipers.imaging.files import MICROGRAPH_ENDINGS, files_under
from calipers.imaging.instances import areas_of, label_objects
from calipers.imaging.levels import by_content, by_depth

MOST_PIXELS = 400_000_000
_PILLOW_LIMIT = Lock()


def _require_within_limit(path: Path, width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"{path}: is {width} x {height}, past the limit of {MOST_PIXELS:,} pixels; cut it into parts")


def _open_unlimited(path: Path) -> Image.Image:
    """Reads the header alone. Pillow's own limit is a global, and below the size of a slide's region."""
    with _PILLOW_LIMIT:
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.open(path)
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def _channels(tiff: tifffile.TiffFile) -> int:
    return math.prod(size for axis, size in tiff.series[0].sizes.items() if axis not in "YX")


def _decode(path: Path, apply_palette: bool) -> np.ndarray:
    stack = InputError(f"{path}: is a stack of images; save each plane in a file of its own")
    try:
        if path.suffix.lower() in (".tif", ".tiff"):
            with tifffile.TiffFile(path) as tiff:
                if len(tiff.series) != 1 or set(tiff.series[0].axes) - set("YXSC") or _channels(tiff) > 4:
                    raise stack
                _require_within_limit(path, tiff.series[0].sizes["X"], tiff.series[0].sizes["Y"])
                pixels, page = tiff.asarray(), tiff.pages.first
                if apply_palette and page.photometric == tifffile.PHOTOMETRIC.PALETTE:
                    return np.asarray(page.colormap).T[pixels]
                return pixels
        with _open_unlimited(path) as image:
            _require_within_limit(path, *image.size)
            if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
                raise stack
            upright = ImageOps.exif_transpose(image)
            indirect = upright.mode in ("CMYK", "YCbCr") or (apply_palette and upright.mode == "P")
            return np.asarray(upright.convert("RGB") if indirect else upright)
    except InputError:
        raise
    except Exception as error:  # A decoder raises almost anything on a damaged file
        raise InputError(f"{path}: can't be read as an image ({error}); export or copy it again") from None


def _colour_channels(pixels: np.ndarray, name: str) -> np.ndarray:
    """(H, W, 1) or (H, W, 3), with any alpha channel dropped."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    elif pixels.ndim == 3 and pixels.shape[0] <= 4 < pixels.shape[2]:
        pixels = np.moveaxis(pixels, 0, -1)
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        raise InputError(f"{name}: has the shape {pixels.shape}; give one grey or RGB image")
    return pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1]


def read_micrograph(source: Path | np.ndarray, finds_levels: bool = False) -> np.ndarray:
    """(3, H, W) uint8."""
    name = str(source) if isinstance(source, Path) else "the array"
    pixels = _colour_channels(_decode(source, True) if isinstance(source, Path) else source, name)
    if pixels.dtype != np.uint8 and (not np.isfinite(pixels).all() or pixels.min() < 0):
        raise InputError(f"{name}: holds negative or non-finite pixels; save it as 8 or 16 bits")
    pixels = by_content(pixels) if finds_levels else by_depth(pixels)
    return np.array(np.broadcast_to(np.moveaxis(pixels, -1, 0), (3, *pixels.shape[:2])), order="C")


def read_micrograph_labels(path: Path) -> np.ndarray:
    """(H, W) instance labels. An object is a connected patch of one value other than black, or a file of a folder."""
    if path.is_dir():
        return _from_object_files(path)
    labels = label_objects(_mask_values(path))
    specks = np.count_nonzero(areas_of(labels) <= 2)
    if specks > 2 * label_objects(labels > 0).max():
        raise InputError(f"{path}: has soft edges, whose shades would count as objects; save it without smoothing")
    return labels


def _mask_values(path: Path) -> np.ndarray:
    """One number for each value or colour."""
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise InputError(f"{path}: JPEG compression changes a mask's labels; save it as PNG or TIFF")
    channels = np.rint(_colour_channels(_decode(path, False), str(path))).astype(np.int64)
    return channels @ (1 << 16 * np.arange(channels.shape[2]))


def _from_object_files(folder: Path) -> np.ndarray:
    labels = None
    for number, path in enumerate(files_under(folder, MICROGRAPH_ENDINGS), start=1):
        inside = _mask_values(path) > 0
        labels = np.zeros(inside.shape, np.int32) if labels is None else labels
        if inside.shape != labels.shape:
            raise InputError(f"{path}: not the size of the masks beside it; save each at the image's size")
        labels[inside] = number
    if labels is None:
        raise InputError(f"{folder}: holds no masks; add a file for each object, or one blank mask")
    return labels
