"""Instance labels: 0 is background, each object has its own number, and IGNORED is not scored."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from skimage.measure import label

IGNORED = -1


def label_objects(values: np.ndarray) -> np.ndarray:
    """Number each patch of one positive value: 8-connected in 2D, 26-connected in 3D."""
    if values.dtype == bool:
        return label(values, connectivity=values.ndim)
    labels = label(np.maximum(values, 0), connectivity=values.ndim)
    labels[values == IGNORED] = IGNORED
    return labels


def areas_of(labels: np.ndarray) -> np.ndarray:
    """Each object's number of pixels."""
    sizes = piece_sizes(labels)
    return sizes[sizes > 0]


def count_labels(labels: np.ndarray) -> int:
    """An object that a warp has torn in two keeps its label, and so counts once."""
    return len(areas_of(labels))


def objects_in(labels: np.ndarray, window: tuple[slice, slice]) -> np.ndarray:
    """A tile's own objects. Each piece that its edges cut from an object is one."""
    return labels if labels[window].shape == labels.shape else label_objects(labels[window])


def are_dots(labels: np.ndarray) -> bool:
    """Whether objects are marked by a pixel each, and not by their outlines."""
    areas = areas_of(labels)
    return len(areas) > 0 and bool(np.mean(areas == 1) >= 0.9)


def without_specks(mask: np.ndarray, share: float) -> np.ndarray:
    """`mask` less its pieces that are under `share` of the largest."""
    return keep_pieces(mask, lambda sizes: sizes >= share * sizes.max()) if share else mask


def keep_pieces(mask: np.ndarray, is_kept: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`is_kept` judges the pieces of `mask` by their numbers of pixels."""
    if not mask.any():
        return mask
    (box,) = ndimage.find_objects(mask.view(np.uint8))
    pieces = label_objects(mask[box])
    kept = np.zeros_like(mask)
    kept[box] = np.r_[False, is_kept(piece_sizes(pieces))][pieces]
    return kept


def piece_sizes(pieces: np.ndarray) -> np.ndarray:
    """The number of pixels with each label, from 1."""
    return np.bincount(pieces[pieces > 0])[1:]
