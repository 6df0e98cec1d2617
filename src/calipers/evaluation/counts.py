"""Count the cells or lesions of a labelled case, by plane and on the whole."""

from collections.abc import Iterator, Mapping

import numpy as np

from calipers.calibration.familiarity import ZOOM
from calipers.calibration.scaling import Extent
from calipers.counting.cells import as_trained_on, count_image, sample_blocks, sample_tile
from calipers.counting.counter import Counter, Tally
from calipers.counting.lesions import LEAST_MM3, count_lesions, counts_above
from calipers.counting.palette import in_palette
from calipers.counting.peaks import candidate_counts
from calipers.counting.readouts import component_centres
from calipers.counting.zoom import best_zoom
from calipers.datasets.cases import Case
from calipers.datasets.labelled import read_cell_case, read_lesion_case
from calipers.evaluation.items import Measured, Row, case_columns, item_row
from calipers.imaging.files import digest
from calipers.imaging.instances import IGNORED, count_labels, objects_in
from calipers.imaging.pictures import cell_previews, scan_previews
from calipers.imaging.slicing import slice_scan
from calipers.imaging.tiling import fits_tile, full_tile_windows
from calipers.imaging.traits import micrograph_traits, scan_traits
from calipers.metrics.detection import lesion_detection


def labelled_tiles(image: np.ndarray, labels: np.ndarray, counter: Counter) -> Iterator[tuple[np.ndarray, int]]:
    """Each full tile, with the number of objects that reach into it."""
    for window in full_tile_windows(labels.shape, counter.recipe.prepare.size):
        yield image[:, *window], count_labels(objects_in(labels, window))


def candidate_errors(case: Case, counter: Counter) -> np.ndarray:
    """(2, rules): the absolute error under each candidate rule for peaks, summed over tiles, and of the whole image."""
    output, (image, labels) = counter.recipe.method.readout, read_cell_case(case, counter.recipe.tiles.finds_levels)
    image = as_trained_on(counter, image)
    by_tile = [
        np.abs(candidate_counts(output, sample_tile(counter, tile).maps[output], counter.thresholds) - truth)
        for tile, truth in labelled_tiles(image, labels, counter)
    ]
    of_tiles = np.sum(by_tile, axis=0)
    if fits_tile(image.shape, counter.recipe.prepare.size):  # Its one tile is the whole image
        return np.stack([of_tiles, of_tiles])
    by_block = [
        candidate_counts(output, sampled.maps[output], counter.thresholds, core)
        for _, sampled, core in sample_blocks(counter, image)
    ]
    return np.stack([of_tiles, np.abs(np.sum(by_block, axis=0) - count_labels(labels))])


def least_volume_errors(case: Case, counter: Counter) -> np.ndarray:
    """(1, volumes): the absolute error of a scan's count under each of `LEAST_MM3`."""
    scan, labels = read_lesion_case(case)
    pieces = count_lesions(counter, slice_scan(scan, counter.recipe.slices), labels == IGNORED).pieces_mm3
    counts = np.array([[counts_above(pieces, least).mean() for least in LEAST_MM3]])
    return np.abs(counts - len(component_centres(labels > 0)))


def _rows(
    name: str, counter: Counter, tally: Tally, extent: Extent, truth: int, index: int = 0, size: int = 1
) -> list[Row]:
    return [
        item_row(name, level, counter.reading(tally, extent, size, level), truth, index)
        for level in counter.confidences
    ]


def measure_cells(case: Case, counters: Mapping[str, Counter], pictured: str) -> Measured:
    first = next(iter(counters.values()))
    given, labels = read_cell_case(case, first.recipe.tiles.finds_levels)
    image = as_trained_on(first, given)
    traits, mark, is_tile = micrograph_traits(image), digest(given), fits_tile(image.shape, first.recipe.prepare.size)
    rows, previews = [], {}
    for name, counter in counters.items():
        matched = in_palette(counter, image)
        zoom = best_zoom(counter, matched)
        whole, own = count_image(counter, matched, zoom), []
        for index, (tile, truth) in enumerate(labelled_tiles(matched, labels, counter)):
            found = whole if tile.shape == image.shape else count_image(counter, tile, zoom)
            own += _rows(name, counter, found.tally, "plane", truth, index, found.pixels)
        own += _rows(name, counter, whole.tally, "whole", count_labels(labels), size=whole.pixels)
        rows += [row | case_columns(case, traits | {ZOOM: zoom}, mark) | {"fits_tile": is_tile} for row in own]
        if name == pictured:
            previews[case.name] = cell_previews(given, whole.points, whole.uncertainty)
    return Measured(rows, previews)


def measure_lesions(case: Case, counters: Mapping[str, Counter], pictured: str) -> Measured:
    scan, labels = read_lesion_case(case)
    sliced = slice_scan(scan, next(iter(counters.values())).recipe.slices)
    lesions, ignored = labels > 0, labels == IGNORED
    truths = {int(index): len(component_centres(lesions[index])) for index in sliced.indices}
    whole_truth = len(component_centres(lesions))
    rows, previews = [], {}
    for name, counter in counters.items():
        found = count_lesions(counter, sliced, ignored)
        for (index, truth), tally in zip(truths.items(), found.slices, strict=True):
            rows += _rows(name, counter, tally, "plane", truth, index)
        detection = lesion_detection(found.maps.mask & ~ignored, lesions)
        rows += [row | detection for row in _rows(name, counter, found.whole, "whole", whole_truth)]
        if name == pictured:
            previews[case.name] = scan_previews(sliced, found.maps, truth=lesions)
    shared = case_columns(case, scan_traits(scan, sliced.levels), digest(scan.voxels))
    return Measured([row | shared for row in rows], previews)
