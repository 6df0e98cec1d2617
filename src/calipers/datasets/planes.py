"""Cut a case into the planes that networks train on: slices of a scan, or tiles of a micrograph."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from calipers.datasets.labelled import read_cell_case, read_lesion_case, read_tumour_case
from calipers.datasets.layouts import Case
from calipers.imaging.instances import IGNORED, label_objects
from calipers.imaging.tiling import full_tile_windows, pad_to
from calipers.settings.data import Slices, Tiles
from calipers.settings.tasks import TaskName


@dataclass(frozen=True)
class CasePlanes:
    images: np.ndarray  # (N, C, H, W) uint8
    labels: np.ndarray  # (N, H, W) int16
    indices: np.ndarray  # Of the slices in the scan, or the tiles in the image
    image_digest: str  # Of the decoded pixels, so the same for a copy in another format
    truth_digest: str


def _digest(*arrays: np.ndarray) -> str:
    return sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:32]


def slice_quotas(cases: int, total: int | None, rng: np.random.Generator) -> list[int | None]:
    """Share `total` slices as evenly as can be, with at least one for each case."""
    if total is None:
        return [None] * cases
    extra = rng.permutation(cases) < total % cases
    return [max(total // cases + int(bonus), 1) for bonus in extra]


def sample_slices(indices: np.ndarray, central: int | None, quota: int | None, rng: np.random.Generator) -> np.ndarray:
    """`quota` slices at random from the `central` ones. None sets no limit."""
    if central is not None:
        indices = indices[max(len(indices) - central, 0) // 2 :][:central]
    return np.sort(rng.permutation(indices)[:quota])


def cut_slices(case: Case, task: TaskName, settings: Slices, quota: int | None, rng: np.random.Generator) -> CasePlanes:
    from calipers.imaging.slicing import slice_scan  # Brings in torch, which tiles don't need

    scan, truth = read_tumour_case(case) if task == "tumour" else read_lesion_case(case)
    sliced = slice_scan(scan, settings, whole_head=False)
    indices = sample_slices(sliced.indices, settings.per_volume, quota, rng)
    # Lesions get their numbers before the resize, which could join or part them.
    labels = truth[indices] if task == "tumour" else np.stack([label_objects(plane) for plane in truth[indices]])
    return CasePlanes(
        sliced.planes(indices),
        sliced.labels_to_planes(labels.astype(np.int16)),
        indices,
        _digest(scan.voxels),
        _digest(truth, scan.affine_mm),
    )


def cut_tiles(case: Case, settings: Tiles) -> CasePlanes:
    image, labels = read_cell_case(case)
    size = settings.size
    windows = full_tile_windows(labels.shape, size)
    return CasePlanes(
        np.stack([pad_to(image[:, *window], size, size) for window in windows]),
        np.stack([pad_to(label_objects(labels[window]), size, size, IGNORED) for window in windows]).astype(np.int16),
        np.arange(len(windows)),
        _digest(image),
        _digest(labels),
    )
