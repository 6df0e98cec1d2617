"""Count the cells of a tile, or of a whole image of any size."""

import math
from dataclasses import replace

import numpy as np

from calipers.counting.counter import Counter, Sampled, Tally
from calipers.counting.readouts import locate, within
from calipers.imaging.tiling import pad_to, tile_windows
from calipers.settings.data import STRIDE
from calipers.settings.networks import Output

# An image is counted in blocks, which bound the memory. Each is seen with a margin and keeps only the
# objects centred in it, so an object on a seam counts once if it is smaller than the margin.
BLOCK, MARGIN = 1024, 64


def _padded(image: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """A batch of one, and where in it the image lies."""
    return pad_to(image, height, width)[None], pad_to(np.ones(image.shape[1:], bool), height, width)[None]


def sample_tile(counter: Counter, tile: np.ndarray) -> Sampled:
    """A small tile is padded. The arm's correction is for a full one, so the tile gets only its share."""
    size = counter.recipe.prepare.size
    sampled = next(counter.sample(*_padded(tile, size, size)))
    return replace(sampled, correction=sampled.correction * tile[0].size / size**2)


def count_image(counter: Counter, image: np.ndarray) -> tuple[Tally, np.ndarray]:
    """The count of an image (3, H, W), and the rows and columns of the objects in the mean map."""
    size = counter.recipe.prepare.size
    if max(image.shape[1:]) <= size:
        sampled = sample_tile(counter, image)
        return counter.tally_plane(sampled), _objects(counter, sampled)
    counts, objects = [], []
    for block in tile_windows(image.shape, BLOCK):
        top, left = (max(side.start - MARGIN, 0) for side in block)
        seen = image[:, top : block[0].stop + MARGIN, left : block[1].stop + MARGIN]
        height, width = (math.ceil(side / STRIDE) * STRIDE for side in seen.shape[1:])
        sampled = next(counter.sample_backbone(*_padded(seen, height, width)))
        core = (slice(block[0].start - top, block[0].stop - top), slice(block[1].start - left, block[1].stop - left))
        counts.append(counter.counts(sampled, core))
        objects.append(within(_objects(counter, sampled), core) + np.array([top, left]))
    return counter.tally(np.sum(counts, axis=0), *_arm_totals(counter, image)), np.concatenate(objects)


def _objects(counter: Counter, sampled: Sampled) -> np.ndarray:
    output: Output = "distance" if "distance" in counter.readouts else "segmentation"
    return locate(output, sampled.maps[output].mean(0), counter.recipe.suppression)


def _arm_totals(counter: Counter, image: np.ndarray) -> tuple[float, np.ndarray | None]:
    """The arm knows only tiles. Its half-widths add up, since neighbours' errors don't cancel."""
    if counter.trained.arm is None:
        return 0, None
    size = counter.recipe.prepare.size
    correction, half_widths = 0.0, np.zeros((len(counter.confidences), 2))
    for window in tile_windows(image.shape, size):
        tile = image[:, *window]
        sampled, filled = sample_tile(counter, tile), tile[0].size / size**2
        correction += sampled.correction
        half_widths += filled * np.asarray(sampled.half_widths)
    return correction, half_widths
