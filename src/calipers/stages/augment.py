"""Gather the training and validation planes, and augment the training ones."""

import logging

import numpy as np

from calipers.augmentation.offline import augment_store
from calipers.datasets.store import PlaneStore
from calipers.stages.common.job import Job
from calipers.stages.common.tables import load_table

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    _gather(job, "validation", versions=1)
    store = _gather(job, "train", versions=1 + job.task.augment.copies)
    augment_store(store, job.name, job.params.seed, job.threads)
    log.info("%d augmented copies of %d planes", job.task.augment.copies, store.open().size)


def _gather(job: Job, part: str, versions: int) -> PlaneStore:
    table = load_table(job.work / "split" / f"{part}.csv")
    store = PlaneStore(job.work / "planes" / part)
    planes = None
    for file, rows in table.groupby("file"):
        with np.load(job.work / "cases" / f"{file}.npz") as case:
            images, labels = case["images"][rows["position"]], case["labels"][rows["position"]]
        planes = planes or store.create((versions, len(table), *images.shape[1:]))
        planes.images[0, rows.index], planes.labels[0, rows.index] = images, labels
    return store
