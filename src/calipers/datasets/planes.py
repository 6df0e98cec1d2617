"""Cut a case into the planes that networks train on: slices of a scan, or tiles of a micrograph."""

from dataclasses import dataclass

import numpy as np
from skimage.segmentation import expand_labels

from calipers.datasets.checking import Labelled
from calipers.imaging.files import digest
from calipers.imaging.instances import IGNORED, are_dots, label_objects, objects_in
from calipers.imaging.scans import Scan
from calipers.imaging.tiling import full_tile_windows, pad_to
from calipers.imaging.traits import micrograph_traits, scan_traits
from calipers.settings.data import Slices, Tiles
from calipers.settings.tasks import TaskName


@dataclass(frozen=True)
class CasePlanes:
    images: np.ndarray  # (N, C, H, W) uint8
    labels: np.ndarray  # (N, H, W) int16
    indices: np.ndarray  # Of the slices in the scan, view after view, or the tiles in the image
    truth_digest: str
    traits: dict[str, float]


def slice_quotas(cases: int, total: int | None, rng: np.random.Generator) -> list[int | None]:
    """Share `total` slices as evenly as can be, with at least one for each case."""
    if total is None or not cases:
        return [None] * cases
    extra = rng.permutation(cases) < total % cases
    return [max(total // cases + int(bonus), 1) for bonus in extra]


def sample_slices(indices: np.ndarray, central: int | None, quota: int | None, rng: np.random.Generator) -> np.ndarray:
    """`quota` slices at random from the `central` ones. None sets no limit."""
    if central is not None:
        indices = indices[max(len(indices) - central, 0) // 2 :][:central]
    return np.sort(rng.permutation(indices)[:quota])


def cut_slices(
    labelled: Labelled, task: TaskName, settings: Slices, quota: int | None, rng: np.random.Generator
) -> CasePlanes:
    from calipers.imaging.slicing import slice_scan  # Brings in torch, which tiles don't need

    scan, truth = labelled.image, labelled.labels > 0 if task == "tumour" else labelled.labels
    assert isinstance(scan, Scan)
    sliced = slice_scan(scan, settings, whole_head=False)
    # Lesions get their numbers before the resize, which could join or part them.
    grid = sliced.labels_to_grid(truth if task == "tumour" else np.stack([label_objects(plane) for plane in truth]))
    share = quota and max(quota // len(sliced.axes), 1)
    picks = {axis: sample_slices(sliced.occupied(axis), settings.per_volume, share, rng) for axis in sliced.axes}
    return CasePlanes(
        np.concatenate([sliced.planes(indices, axis) for axis, indices in picks.items()]),
        np.concatenate([np.moveaxis(grid, axis, 0)[indices] for axis, indices in picks.items()]).astype(np.int16),
        np.concatenate([indices + axis * settings.size for axis, indices in picks.items()]),
        digest(truth, scan.affine_mm, *(other.voxels for other in scan.companions)),
        scan_traits(scan, sliced.levels),
    )


def cut_tiles(labelled: Labelled, settings: Tiles) -> CasePlanes:
    image, labels = labelled.image, labelled.labels
    assert isinstance(image, np.ndarray)
    size = settings.size
    windows = full_tile_windows(labels.shape, size)
    tiles = [objects_in(labels, window) for window in windows]
    if are_dots(labels):
        tiles = [expand_labels(tile, settings.dot_radius) for tile in tiles]
    return CasePlanes(
        np.stack([pad_to(image[:, *window], size, size) for window in windows]),
        np.stack([pad_to(tile, size, size, IGNORED) for tile in tiles]).astype(np.int16),
        np.arange(len(windows)),
        digest(labels),
        micrograph_traits(image),
    )
