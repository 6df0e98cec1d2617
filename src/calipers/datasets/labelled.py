"""Read a case's image together with its truth."""

import numpy as np

from calipers.datasets.cases import Case
from calipers.datasets.sequences import read_sequences
from calipers.errors import InputError
from calipers.imaging.instances import IGNORED
from calipers.imaging.micrographs import read_micrograph, read_micrograph_labels
from calipers.imaging.scans import Scan, read_scan_labels

OTHER_PATHOLOGY = 2


def read_scan_case(case: Case) -> tuple[Scan, np.ndarray]:
    """The scan, and its labels as they are."""
    scan = read_sequences(case.image, case.sequences)
    return scan, read_scan_labels(case.mask, scan)


def read_tumour_case(case: Case) -> tuple[Scan, np.ndarray]:
    """The scan, and the whole tumour: any label above 0."""
    scan, labels = read_scan_case(case)
    return scan, labels > 0


def read_lesion_case(case: Case) -> tuple[Scan, np.ndarray]:
    """The scan, and labels that are 1 in a lesion and IGNORED in other pathology."""
    scan, labels = read_scan_case(case)
    if labels.max() > OTHER_PATHOLOGY and not np.isin(labels, (0, 255)).all():
        raise InputError(f"{case.mask}: has labels above 2; use 1 for lesions and 2 for regions to ignore")
    return scan, np.where(labels == OTHER_PATHOLOGY, IGNORED, labels > 0).astype(np.int32)


def read_cell_case(case: Case, finds_levels: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The image (3, H, W) and its instance labels."""
    image, labels = read_micrograph(case.image, finds_levels), read_micrograph_labels(case.mask)
    if labels.shape != image.shape[1:]:
        raise InputError(f"{case.mask}: not the size of {case.image}; save the mask at the image's size")
    return image, labels
