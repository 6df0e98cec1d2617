"""H&E phantoms in the TNBC layout."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.draw import ellipse

from calipers.datasets.phantoms.texture import smooth_noise

_IMAGES_FOR_A_PATIENT = 2
# Optical densities in red, green and blue.
_HAEMATOXYLIN, _EOSIN = np.array([0.65, 0.70, 0.29]), np.array([0.07, 0.99, 0.11])


def write_tissue_patient(folder: Path, number: int, size: int, rng: np.random.Generator) -> None:
    """A patient's images share a stain, a size of nucleus and a density."""
    stain, radius, density = rng.uniform(0.8, 1.2), rng.uniform(5.5, 8), rng.uniform(15, 55) / 256**2
    for index in range(1, _IMAGES_FOR_A_PATIENT + 1):
        haematoxylin, mask = _nuclei(size, rng.poisson(density * size**2), radius, rng)
        eosin = np.maximum(0.3 + 0.1 * smooth_noise(mask.shape, rng.uniform(1, 6, 2), rng), 0)
        light = 245 * np.exp(-stain * (haematoxylin[..., None] * _HAEMATOXYLIN + eosin[..., None] * _EOSIN))
        image = (light + rng.normal(0, 4, light.shape)).clip(0, 255)
        for kind, pixels in (("Slide", image), ("GT", mask * 255)):
            path = folder / f"{kind}_{number:02}" / f"{number:02}_{index}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels.astype(np.uint8)).save(path, compress_level=1)


def _nuclei(size: int, count: int, radius: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The stain and the mask. Nuclei touch, some are pale, and the pale debris among them is not labelled."""
    stain, labels = np.zeros((size, size), np.float32), np.zeros((size, size), np.int32)
    centre = rng.uniform(0, size, 2)
    for label in range(1, count + 1):
        centre = centre + rng.normal(0, 2 * radius, 2) if rng.random() < 0.35 else rng.uniform(0, size, 2)
        radii = radius * rng.uniform(0.7, 1.4, 2)
        pixels = ellipse(centre[0], centre[1], radii[0], radii[1], stain.shape, rng.uniform(0, np.pi))
        if np.count_nonzero(labels[pixels]) > 0.1 * len(pixels[0]):
            continue
        is_debris = rng.random() < 0.15
        stain[pixels] = rng.uniform(0.2, 0.5) if is_debris else rng.uniform(0.35, 1.3)
        labels[pixels] = 0 if is_debris else label
    textured = ndimage.gaussian_filter(stain, 1) * (1 + 0.2 * smooth_noise(stain.shape, 1.2, rng))
    # As in TNBC, a hairline parts the masks of nuclei that touch.
    return textured + 0.05, (labels > 0) & (ndimage.maximum_filter(labels, 3) == labels)
