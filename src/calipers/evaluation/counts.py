"""Count the cells or lesions of labelled cases, by plane and on the whole."""

import logging
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from calipers.counting.cells import count_image, sample_tile
from calipers.counting.counter import Counter
from calipers.counting.lesions import count_lesions
from calipers.counting.readouts import component_centres
from calipers.datasets.labelled import read_cell_case, read_lesion_case
from calipers.datasets.layouts import Case
from calipers.evaluation.items import Measured, item_rows
from calipers.imaging.instances import IGNORED, count_labels, label_objects
from calipers.imaging.slicing import slice_scan
from calipers.imaging.tiling import full_tile_windows
from calipers.metrics.detection import lesion_detection
from calipers.settings.data import Slices

log = logging.getLogger(__name__)


def labelled_tiles(image: np.ndarray, labels: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, int]]:
    """Each full tile, with the number of objects that reach into it."""
    for window in full_tile_windows(labels.shape, size):
        yield image[:, *window], count_labels(label_objects(labels[window]))


def measure_cells(cases: Sequence[Case], counters: Mapping[str, Counter], tile_size: int) -> Measured:
    measured = Measured()
    for number, case in enumerate(cases, start=1):
        image, labels = read_cell_case(case)
        tiles = list(labelled_tiles(image, labels, tile_size))
        for name, counter in counters.items():
            for index, (tile, truth) in enumerate(tiles):
                tally = counter.tally_plane(sample_tile(counter, tile))
                measured.items += item_rows(
                    name,
                    case,
                    "plane",
                    truth,
                    tally.estimate,
                    counter.confidences,
                    tally.half_widths,
                    index=index,
                    size=tile_size**2,
                )
            whole, _ = count_image(counter, image)
            measured.items += item_rows(
                name,
                case,
                "whole",
                count_labels(labels),
                whole.estimate,
                counter.confidences,
                whole.half_widths,
                size=labels.size,
            )
        log.info("image %d/%d", number, len(cases))
    return measured


def measure_lesions(cases: Sequence[Case], counters: Mapping[str, Counter], settings: Slices) -> Measured:
    measured = Measured()
    for number, case in enumerate(cases, start=1):
        scan, labels = read_lesion_case(case)
        sliced, lesions, ignored = slice_scan(scan, settings), labels > 0, labels == IGNORED
        truths = {int(index): len(component_centres(lesions[index])) for index in sliced.indices}
        whole_truth = len(component_centres(lesions))
        for name, counter in counters.items():
            found = count_lesions(counter, sliced, ignored)
            for (index, truth), tally in zip(truths.items(), found.slices, strict=True):
                measured.items += item_rows(
                    name, case, "plane", truth, tally.estimate, counter.confidences, tally.half_widths, index=index
                )
            detection = lesion_detection(found.maps.mask & ~ignored, lesions)
            rows = item_rows(
                name, case, "whole", whole_truth, found.whole.estimate, counter.confidences, found.whole.half_widths
            )
            measured.items += [row | detection for row in rows]
        log.info("scan %d/%d", number, len(cases))
    return measured
