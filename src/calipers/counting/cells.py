"""Count the cells of a tile, or of a whole image of any size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from calipers.counting.counter import Counter, Sampled, Tally
from calipers.counting.peaks import PEAKED
from calipers.counting.readouts import locate
from calipers.imaging.colour import without_tint
from calipers.imaging.resizing import resized, zoomed
from calipers.imaging.tiling import Window, fits_tile, in_whole_strides, is_blank, pad_to, tile_windows, within
from calipers.settings.networks import Output

# An image is counted in blocks, which bound the memory. Each is seen with a margin and keeps only the
# objects centred in it, so an object on a seam counts once if it is smaller than the margin.
BLOCK, MARGIN = 1024, 64


@dataclass(frozen=True)
class CellCount:
    tally: Tally
    points: np.ndarray  # (K, 2): rows and columns of the objects in the mean map
    uncertainty: np.ndarray  # (H, W), from 0 to 255
    pixels: int  # As the networks saw it


def _padded(counter: Counter, image: np.ndarray, *shape: int) -> tuple[np.ndarray, np.ndarray]:
    """A batch of one, and where in it objects may be found."""
    height, width = shape if counter.needs_padding else image.shape[1:]
    scored = np.full(image.shape[1:], not is_blank(image))
    return pad_to(image, height, width)[None], pad_to(scored, height, width)[None]


def as_trained_on(counter: Counter, image: np.ndarray) -> np.ndarray:
    return without_tint(image) if counter.recipe.drops_tint else image


def sample_tile(counter: Counter, tile: np.ndarray) -> Sampled:
    """A small tile is padded. The arm's correction is for a full one, so the tile gets only its share."""
    size = counter.recipe.prepare.size
    planes, scored = _padded(counter, tile, size, size)
    sampled = next(counter.sample(planes, scored))
    return replace(sampled, correction=sampled.correction * scored.sum() / size**2)


def sample_blocks(counter: Counter, image: np.ndarray, zoom: float = 1) -> Iterator[tuple[Window, Sampled, Window]]:
    """Where each block lies in the image, its maps at that zoom, and where it lies in those."""
    margin = round(MARGIN / zoom)
    for block in tile_windows(image.shape, round(BLOCK / zoom)):
        rows, columns = (slice(max(side.start - margin, 0), side.stop + margin) for side in block)
        given = image[:, rows, columns]
        seen = zoomed(given, zoom)
        down, across = np.divide(seen.shape[1:], given.shape[1:])
        core = (_placed(block[0], rows.start, down), _placed(block[1], columns.start, across))
        height, width = map(in_whole_strides, seen.shape[1:])
        yield block, next(counter.sample_backbone(*_padded(counter, seen, height, width))), core


def _placed(side: slice, origin: int, zoom: float) -> slice:
    """It keeps at least one pixel, however much it shrinks."""
    stop = max(round((side.stop - origin) * zoom), 1)
    return slice(min(round((side.start - origin) * zoom), stop - 1), stop)


def count_image(counter: Counter, image: np.ndarray, zoom: float = 1) -> CellCount:
    """Of an image (3, H, W), which the networks see at `zoom`. The points and the map are on its own pixels."""
    if zoom == 1 and fits_tile(image.shape, counter.recipe.prepare.size):
        sampled = sample_tile(counter, image)
        uncertainty = _uncertainty(sampled)[: image.shape[1], : image.shape[2]]
        found, points = _read(counter, sampled)
        tally = counter.tally(found, sampled.correction, sampled.half_widths)
        return CellCount(tally, points, uncertainty, image[0].size)
    counts, objects, uncertainty = [], [], np.empty(image.shape[1:], np.uint8)
    for block, sampled, core in sample_blocks(counter, image, zoom):
        found, points = _read(counter, sampled, core)
        counts.append(found)
        objects.append(_moved(points, core, block))
        uncertainty[block] = resized(_uncertainty(sampled)[core], *uncertainty[block].shape)
    tally = counter.tally(np.sum(counts, axis=0), *_arm_totals(counter, image))
    return CellCount(tally, np.concatenate(objects), uncertainty, round(image[0].size * zoom**2))


def _moved(points: np.ndarray, source: Window, target: Window) -> np.ndarray:
    """From their places in one window to the same places in another. Whole pixels stay so."""
    (starts, stops), (new_starts, new_stops) = (np.array([(s.start, s.stop) for s in w]).T for w in (source, target))
    moved = (points - starts + 0.5) * (new_stops - new_starts) / (stops - starts) + new_starts - 0.5
    return moved.round().astype(int) if points.dtype.kind == "i" else moved


def _uncertainty(sampled: Sampled) -> np.ndarray:
    """4 p (1 - p) of the mask; or, where there is none, the samples' sd of the distance, up to a pixel."""
    if "segmentation" in sampled.maps:
        probability = sampled.maps["segmentation"].mean(0)
        return (255 * 4 * probability * (1 - probability)).astype(np.uint8)
    return (255 * next(iter(sampled.maps.values())).std(0).clip(max=1)).astype(np.uint8)


def _read(counter: Counter, sampled: Sampled, core: Window | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A count for each sample, and the objects of the mean map. Where that is the only map, one search gives both."""
    output: Output = next((output for output in counter.readouts if output in PEAKED), "segmentation")
    found = locate(output, sampled.maps[output].mean(0), counter.peak_rule(core), counter.thresholds)
    found = [within(points, core) for points in found]
    is_only_map = counter.readouts == (output,) and len(sampled.maps[output]) == 1
    counts = np.array(list(map(len, found))) if is_only_map else counter.counts(sampled, core)
    return counts, found[counter.thresholds.index(0.5)]


def _arm_totals(counter: Counter, image: np.ndarray) -> tuple[float, np.ndarray | None]:
    """The arm knows only tiles. Its half-widths add up, since neighbours' errors don't cancel."""
    if counter.trained.arm is None:
        return 0, None
    size = counter.recipe.prepare.size
    correction, half_widths = 0.0, np.zeros((len(counter.confidences), 2))
    for window in tile_windows(image.shape, size):
        tile = image[:, *window]
        sampled = sample_tile(counter, tile)
        correction += sampled.correction
        half_widths += tile[0].size / size**2 * np.asarray(sampled.half_widths)
    return correction, half_widths
