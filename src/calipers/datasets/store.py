"""Planes on disk, memory-mapped so that their number is not bounded by memory."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap


@dataclass(frozen=True)
class Planes:
    """Version 0 of a plane is the original; the others are augmented."""

    images: np.ndarray  # (versions, N, C, H, W) uint8
    labels: np.ndarray  # (versions, N, H, W) int16
    selected: np.ndarray | None = None  # The planes in use, if not all

    @property
    def rows(self) -> np.ndarray:
        return np.arange(self.images.shape[1]) if self.selected is None else self.selected

    @property
    def versions(self) -> int:
        return self.images.shape[0]

    @property
    def size(self) -> int:
        return len(self.rows)

    def pick_versions(self, count: int, augmented_share: float, rng: np.random.Generator) -> np.ndarray:
        if self.versions == 1:
            return np.zeros(count, int)
        return rng.integers(1, self.versions, count) * (rng.random(count) < augmented_share)


def _allocate(path: Path, dtype: type, shape: tuple[int, ...]) -> np.ndarray:
    """Claims the space first. On a full disk, a write to a sparse memory map kills the process without a word."""
    array = open_memmap(path, "w+", dtype, shape)
    if hasattr(os, "posix_fallocate"):
        with path.open("r+b") as file:
            os.posix_fallocate(file.fileno(), 0, path.stat().st_size)
    return array


@dataclass(frozen=True)
class PlaneStore:
    folder: Path
    selected: np.ndarray | None = None

    def create(self, shape: tuple[int, ...]) -> Planes:
        """Empty planes, with `shape` that of the images."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return Planes(
            _allocate(self.folder / "images.npy", np.uint8, shape),
            _allocate(self.folder / "labels.npy", np.int16, shape[:2] + shape[3:]),
        )

    def open(self, writable: bool = False) -> Planes:
        images, labels = (self.folder / f"{name}.npy" for name in ("images", "labels"))
        if writable:
            return Planes(open_memmap(images, "r+"), open_memmap(labels, "r+"))
        return Planes(open_memmap(images, "r"), open_memmap(labels, "r"), self.selected)
