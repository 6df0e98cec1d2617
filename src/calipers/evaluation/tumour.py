"""Segment and score a labelled scan."""

from collections.abc import Mapping, Sequence

import numpy as np

from calipers.calibration.held_out import MISSED
from calipers.calibration.judging import OUTER_ML
from calipers.calibration.outer import missed_shares, voxels_left_out
from calipers.datasets.cases import Case
from calipers.datasets.labelled import read_tumour_case
from calipers.evaluation.items import Measured, Row, case_columns, item_row
from calipers.imaging.files import digest
from calipers.imaging.pictures import scan_previews
from calipers.imaging.slicing import slice_scan
from calipers.imaging.traits import scan_traits
from calipers.networks.sampling import Draw
from calipers.segmentation.scoring import Reference
from calipers.segmentation.segment import Segmentation, segment
from calipers.settings.methods import Recipe


def measure_tumour(
    case: Case, methods: Mapping[str, Sequence[Draw]], recipe: Recipe, pictured: str, slices: np.ndarray | None = None
) -> Measured:
    """On these `slices` alone, or on them all."""
    scan, truth = read_tumour_case(case)
    reference = Reference(slice_scan(scan, recipe.slices), truth, slices)
    truth_ml = np.count_nonzero(reference.truth) * scan.voxel_ml
    shared = case_columns(case, scan_traits(scan, reference.sliced.levels), digest(scan.voxels))
    measured = Measured()
    for name, draws in methods.items():
        result = segment(reference.sliced, draws, slices, recipe.mask)
        row = item_row(name, recipe.confidence, result.reading(recipe.confidence), truth_ml)
        measured.items.append(row | shared | reference.scores(result) | _outer_curves(reference, result))
        measured.reliability.append(reference.reliability(result).assign(method=name, case=case.name))
        if name == pictured:
            measured.panels[case.name] = reference.panels(result)
            measured.previews[case.name] = scan_previews(reference.sliced, result, truth=reference.truth)
    return measured


def _outer_curves(reference: Reference, result: Segmentation) -> Row:
    """What the outer mask would miss, and its volume, at each of its thresholds."""
    within_head = result.probability[reference.sliced.head]
    curves = {
        MISSED: missed_shares(result.probability[reference.truth]),
        OUTER_ML: (len(within_head) - voxels_left_out(within_head)) * result.scan.voxel_ml,
    }
    return {f"{name}{step}": value for name, curve in curves.items() for step, value in enumerate(curve)}
