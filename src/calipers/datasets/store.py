"""Planes on disk, memory-mapped so that their number is not bounded by memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap


@dataclass(frozen=True)
class Planes:
    """Version 0 of a plane is the original; the others are augmented."""

    images: np.ndarray  # (versions, N, C, H, W) uint8
    labels: np.ndarray  # (versions, N, H, W) int16

    @property
    def versions(self) -> int:
        return self.images.shape[0]

    @property
    def size(self) -> int:
        return self.images.shape[1]

    def pick_versions(self, count: int, augmented_share: float, rng: np.random.Generator) -> np.ndarray:
        if self.versions == 1:
            return np.zeros(count, int)
        return rng.integers(1, self.versions, count) * (rng.random(count) < augmented_share)


@dataclass(frozen=True)
class PlaneStore:
    folder: Path

    def create(self, shape: tuple[int, ...]) -> Planes:
        """Empty planes, with `shape` that of the images."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return Planes(
            open_memmap(self.folder / "images.npy", "w+", np.uint8, shape),
            open_memmap(self.folder / "labels.npy", "w+", np.int16, shape[:2] + shape[3:]),
        )

    def open(self, writable: bool = False) -> Planes:
        images, labels = (self.folder / f"{name}.npy" for name in ("images", "labels"))
        if writable:
            return Planes(open_memmap(images, "r+"), open_memmap(labels, "r+"))
        return Planes(open_memmap(images, "r"), open_memmap(labels, "r"))
