"""Fill a plane store's augmented versions, over several processes."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from calipers.augmentation.recipes import augment_plane, cell_recipe, scan_recipe
from calipers.datasets.store import PlaneStore
from calipers.settings.tasks import TaskName


def augment_store(store: PlaneStore, task: TaskName, seed: int, workers: int) -> None:
    """Each version of each plane has its own seed, so the result is the same for any `workers`."""
    work = partial(_augment_planes, store, task, seed)
    shares = [range(worker, store.open().size, workers) for worker in range(workers)]
    if workers == 1:  # Another process would import imgaug again
        work(shares[0])
        return
    with ProcessPoolExecutor(workers) as pool:
        list(pool.map(work, shares))


def _augment_planes(store: PlaneStore, task: TaskName, seed: int, indices: range) -> None:
    recipe = cell_recipe() if task == "cells" else scan_recipe()
    planes = store.open(writable=True)
    for index in indices:
        for version in range(1, planes.versions):
            own_seed = int(np.random.default_rng([seed, index, version]).integers(2**31 - 1))
            planes.images[version, index], planes.labels[version, index] = augment_plane(
                recipe, planes.images[0, index], planes.labels[0, index], own_seed
            )
