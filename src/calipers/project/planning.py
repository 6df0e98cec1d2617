"""Fit the `best` preset to the data and the hardware. The result is plain settings, written into params.yaml."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from calipers.datasets.cases import Case, list_cases
from calipers.errors import InputError
from calipers.imaging.darkness import is_dark
from calipers.imaging.instances import are_dots, areas_of
from calipers.imaging.micrographs import read_micrograph, read_micrograph_labels
from calipers.imaging.scans import read_scan
from calipers.imaging.tiling import in_whole_strides
from calipers.project.machine import this_machine
from calipers.settings.data import STRIDE, Tiles
from calipers.settings.tasks import Task, TaskName

_CASES_SAMPLED = 12
_FIELD_MM = 192
# The finest pixel that is worth its time, in mm, on a CPU and on a GPU.
_FINEST_MM = {"tumour": (2, 1), "lesions": (1, 1)}
_GPU_TRAINING = {"training.filters": 32, "training.batch": 32, "training.epochs": 150}
# The preset's 50 would take an hour or more on two cores.
_SLOW_EPOCHS = {"tumour": 20, "lesions": 25}
# Slices thicker than this many pixels are too coarse to be viewed from the side.
_THICKEST = 1.6
# A crop should be this many objects across.
_OBJECTS_IN_A_CROP = 4
_USUAL_CROP = 64
# Objects narrower than this many pixels need a network that starts on single pixels.
_SMALL_OBJECT = 8
# It has no stain whose hue could vary.
_FLUORESCENCE = {"training.jitter": 0.5}


def plan(name: TaskName, task: Task) -> dict[str, Any]:
    """Settings by their dotted keys within the task. A file that can't be read is left for the pipeline to name."""
    cases: list[Case] = []
    with suppress(InputError):
        cases = list_cases(task.data, name, task.inputs).cases if task.data else []
    sample = cases[:: math.ceil(len(cases) / _CASES_SAMPLED) or 1]
    if isinstance(task.prepare, Tiles):
        return _plan_tiles(sample, task.prepare.size) | (_FLUORESCENCE if _any_is_dark(sample, task.prepare) else {})
    machine = this_machine()
    training = {"gpu": _GPU_TRAINING, "cpu": {}, "slow cpu": {"training.epochs": _SLOW_EPOCHS[name]}}[machine]
    return training | _plan_slices(name, sample, machine == "gpu")


def _plan_slices(name: TaskName, cases: Sequence[Case], has_gpu: bool) -> dict[str, Any]:
    spacings = []
    for case in cases:
        with suppress(InputError):
            spacings.append(read_scan(case.mask).spacing_mm)
    thickness, *in_plane = np.median(spacings, axis=0) if spacings else np.ones(3)
    pixel_mm = max(min(in_plane), _FINEST_MM[name][has_gpu])
    size = max(round(_FIELD_MM / pixel_mm / STRIDE), 2) * STRIDE
    settings: dict[str, Any] = {"prepare.size": size, "training.crop": min(_USUAL_CROP * (2 if has_gpu else 1), size)}
    if thickness > _THICKEST * pixel_mm:
        settings |= {"prepare.views": "axial", "prepare.neighbours": [1]}
    return settings


def _plan_tiles(cases: Sequence[Case], tile: int) -> dict[str, Any]:
    diameters: list[float] = []
    gaps, sides = [], []
    for labels in _masks(cases):
        sides.append(max(labels.shape))
        if not are_dots(labels):
            diameters += [2 * math.sqrt(area / math.pi) for area in areas_of(labels)]
        elif len(dots := np.argwhere(labels > 0)) > 1:
            gaps += list(KDTree(dots).query(dots, 2)[0][:, 1])
    # Small images would otherwise be mostly padding.
    tile = min(max(in_whole_strides(max(sides, default=tile)), _USUAL_CROP), tile)
    settings: dict[str, Any] = {"prepare.size": tile}
    if gaps:
        # The closest dots are those of objects that touch, and so a diameter apart.
        settings["prepare.dot_radius"] = radius = int(np.clip(round(np.quantile(gaps, 0.1) / 2.2), 2, 16))
        diameters.append(2 * radius)
    diameter = np.median(diameters or [_SMALL_OBJECT])
    crop = math.ceil(_OBJECTS_IN_A_CROP * diameter / (2 * STRIDE)) * 2 * STRIDE
    if crop > 96:
        settings |= {"training.crop": min(crop, tile, 160), "training.levels": 3, "training.batch": 8}
    if diameter < _SMALL_OBJECT:
        settings |= {"training.patch": 1, "training.filters": 16, "training.levels": 3}
    return settings


def _any_is_dark(cases: Sequence[Case], tiles: Tiles) -> bool:
    for case in cases:
        with suppress(InputError):
            if is_dark(read_micrograph(case.image, tiles.finds_levels)):
                return True
    return False


def _masks(cases: Sequence[Case]) -> Iterator[np.ndarray]:
    for case in cases:
        with suppress(InputError):
            yield read_micrograph_labels(case.mask)
