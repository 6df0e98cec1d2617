"""Segment and score labelled scans."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from calipers.datasets.labelled import read_tumour_case
from calipers.datasets.layouts import Case
from calipers.evaluation.items import Measured, item_rows
from calipers.imaging.slicing import slice_scan
from calipers.networks.sampling import Draw
from calipers.segmentation.scoring import Reference
from calipers.segmentation.segment import segment
from calipers.settings.methods import Recipe

log = logging.getLogger(__name__)


def measure_tumours(
    cases: Sequence[Case],
    methods: Mapping[str, Sequence[Draw]],
    recipe: Recipe,
    pictured: str,
    slices: Mapping[str, np.ndarray],
) -> Measured:
    """A case that `slices` names is scored on those slices alone; any other on all of its slices."""
    measured = Measured()
    for number, case in enumerate(cases, start=1):
        scan, truth = read_tumour_case(case)
        reference = Reference(slice_scan(scan, recipe.slices), truth, slices.get(case.name))
        truth_ml = np.count_nonzero(reference.truth) * scan.voxel_ml
        for name, draws in methods.items():
            result = segment(reference.sliced, draws, reference.indices)
            half_widths = result.half_widths_ml(recipe.confidence)[None]
            (row,) = item_rows(name, case, "whole", truth_ml, result.volume_ml, [recipe.confidence], half_widths)
            measured.items.append(row | reference.scores(result))
            measured.reliability.append(reference.reliability(result).assign(method=name, case=case.name))
            if name == pictured:
                measured.panels[case.name] = reference.panels(result)
        log.info("scan %d/%d", number, len(cases))
    return measured
