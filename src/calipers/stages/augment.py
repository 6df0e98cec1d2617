"""Gather the training and validation planes, and augment the training ones."""

import logging
from hashlib import file_digest

import numpy as np
import pandas as pd

from calipers.datasets.store import PlaneStore
from calipers.stages.common.job import Job
from calipers.stages.common.tables import load_part

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    folder, copies = job.work / "planes", job.task.augment.copies
    train, validation = load_part(job, "train"), load_part(job, "validation")
    if validation["fold"].max() >= 0:  # An ensemble's folds take in both parts
        train = pd.concat([train, validation], ignore_index=True)
    else:
        _gather(job, validation, PlaneStore(folder / "validation"), versions=1)
    store = PlaneStore(folder / "train")
    _gather(job, train, store, versions=1 + copies)
    np.save(folder / "folds.npy", train["fold"].to_numpy())
    if copies:
        from calipers.augmentation.offline import augment_store  # Brings in imgaug and OpenCV

        augment_store(store, job.name, job.params.seed, job.threads)
    log.info("%d augmented copies of %d planes", copies, len(train))
    # Checkpoints are filed under this.
    digests = []
    for path in sorted(folder.rglob("*.npy")):
        with path.open("rb") as file:
            digests.append(file_digest(file, "sha256").hexdigest())
    (folder / "digest.txt").write_text("\n".join(digests))


def _gather(job: Job, table: pd.DataFrame, store: PlaneStore, versions: int) -> None:
    planes = None
    for file, rows in table.groupby("file"):
        with np.load(job.work / "cases" / f"{file}.npz") as case:
            images, labels = case["images"][rows["position"]], case["labels"][rows["position"]]
        planes = planes or store.create((versions, len(table), *images.shape[1:]))
        planes.images[0, rows.index], planes.labels[0, rows.index] = images, labels
