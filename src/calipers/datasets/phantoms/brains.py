"""Skull-stripped FLAIR phantoms: tumours in the BraTS layout, and lesions in the WMH challenge's."""

from pathlib import Path

import nibabel as nib
import numpy as np
from scipy.special import expit

from calipers.datasets.phantoms.texture import smooth_noise

_FIELD_MM = np.array([200, 200, 150])


class _Head:
    """A brain with ventricles, bright rims about them, a bias field and noise. Axes are LPS, as in BraTS."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.rng, self.shape = rng, (size, size, size // 3)
        self.spacing = _FIELD_MM / self.shape
        self.points = (np.moveaxis(np.indices(self.shape), 0, -1) + 0.5) * self.spacing - _FIELD_MM / 2
        self.radii = rng.uniform(0.92, 1.05) * np.array([68, 84, 62])
        depth = self.distance(np.zeros(3), self.radii)
        self.brain = depth < 1
        ventricles = np.minimum(*(self.distance(np.array([side, 0, 5]), np.array([7, 28, 13])) for side in (-9, 9)))
        cortex = expit((depth - 0.8) * 25) * (0.1 + 0.15 * self.field(4))
        rims = rng.uniform(0.1, 0.45) * np.exp(-(((ventricles - 1.2) / 0.25) ** 2))
        self.signal = (1 + cortex + rims + 0.04 * self.field(6)) * (0.3 + 0.7 * expit((ventricles - 1) * 12))

    def field(self, sigma_mm: float) -> np.ndarray:
        return smooth_noise(self.shape, sigma_mm / self.spacing, self.rng)

    def distance(self, centre: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """1 on the surface of this ellipsoid."""
        return np.linalg.norm((self.points - centre) / radii, axis=-1)

    def spot(self, reach: float) -> np.ndarray:
        direction = self.rng.standard_normal(3)
        return direction / np.linalg.norm(direction) * self.rng.uniform(0.3, reach) * self.radii

    def save(self, labels: np.ndarray, image: Path, mask: Path) -> None:
        noise = self.rng.normal(0, self.rng.uniform(0.03, 0.1), self.shape)
        signal = np.abs(self.signal * (1 + 0.05 * self.field(30)) + noise) * self.rng.uniform(200, 3000)
        affine = np.diag([*(self.spacing * [-1, -1, 1]), 1])
        image.parent.mkdir(parents=True, exist_ok=True)
        nib.save(nib.Nifti1Image(((signal + 1) * self.brain).astype(np.int16), affine), image)
        nib.save(nib.Nifti1Image((labels * self.brain).astype(np.uint8), affine), mask)


def write_tumour_patient(folder: Path, number: int, size: int, rng: np.random.Generator) -> None:
    """The tumour may be faint, its edge is soft, and its label strays from that edge as a rater's would."""
    head = _Head(size, rng)
    depth = head.distance(head.spot(0.65), rng.uniform(16, 34) * rng.uniform(0.8, 1.2, 3)) + 0.13 * head.field(7)
    head.signal += rng.uniform(0.3, 0.9) * expit((1 - depth) * rng.uniform(7, 20)) * (1 + 0.15 * head.field(5))
    head.signal -= rng.uniform(0, 0.7) * expit((0.35 - depth) * 20)
    for _ in range(rng.integers(4)):
        head.signal += rng.uniform(0.2, 0.5) * expit((1 - head.distance(head.spot(0.8), rng.uniform(3, 8, 3))) * 5)
    drawn = depth + 0.04 * head.field(8) + rng.normal(0, 0.03)
    name = f"Phantom_{number:03}"
    head.save(
        np.select([drawn < 0.35, drawn < 0.55, drawn < 1], [1, 4, 2]),
        folder / name / f"{name}_flair.nii.gz",
        folder / name / f"{name}_seg.nii.gz",
    )


def write_lesion_patient(folder: Path, number: int, size: int, rng: np.random.Generator) -> None:
    """Lesions run from faint to bright, and one patient in three has other pathology (label 2)."""
    head = _Head(size, rng)
    labels = np.zeros(head.shape, np.uint8)
    for _ in range(rng.integers(6, 40)):
        depth = head.distance(head.spot(0.75), rng.uniform(3.5, 7) * rng.uniform(0.8, 1.25, 3))
        head.signal += rng.uniform(0.3, 1) * expit((1 - depth) * 8)
        labels[depth < 1] = 1
    if number % 3 == 0:
        depth = head.distance(head.spot(0.7), rng.uniform(8, 14, 3))
        head.signal += 0.6 * expit((1 - depth) * 10)
        labels[depth < 1.2] = 2
    case = folder / f"Site{number % 2 + 1}" / str(number)
    head.save(labels, case / "pre" / "FLAIR.nii.gz", case / "wmh.nii.gz")
