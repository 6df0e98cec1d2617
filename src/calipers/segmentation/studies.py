"""What the draws, a degraded scan and the posterior itself say about the uncertainty."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from calipers.datasets.sequences import join_sequences
from calipers.imaging.degradation import degrade, on_unit_scale
from calipers.imaging.intensity import LEVELS_PER_SD
from calipers.imaging.scans import Scan
from calipers.imaging.slicing import slice_scan
from calipers.metrics.overlap import dice
from calipers.networks.sampling import Draw, make_draws
from calipers.networks.unet import UNet
from calipers.segmentation.scoring import Reference
from calipers.segmentation.segment import segment
from calipers.settings.data import Slices
from calipers.settings.methods import PLAIN_MASK, DegradationStudy, DrawsStudy, Masking

KINDS = ("aleatoric", "epistemic", "total")


def thinned(scan: Scan, truth: np.ndarray, step: int, settings: Slices) -> Reference:
    """Every `step`th slice, in phase with the slice that has the most tumour."""
    first = Reference(slice_scan(scan, settings), truth).shown_slice % step
    sequences = [replace(one, voxels=one.voxels[first::step]) for one in (scan, *scan.companions)]
    return Reference(slice_scan(join_sequences(sequences), settings), truth[first::step])


def estimate_variances(reference: Reference, members: Sequence[UNet], study: DrawsStudy, seed: int) -> pd.DataFrame:
    """For each T: the variance of a voxel's estimate between independent sets of draws, averaged over the brain."""
    rows = []
    for count in study.counts:
        estimates: dict[str, list[np.ndarray]] = {"aleatoric": [], "epistemic": []}
        for repeat in range(study.repeats):
            own_seed = int(np.random.default_rng([seed, count, repeat]).integers(2**31))
            result = segment(reference.sliced, make_draws(members, count, own_seed))
            for kind, values in estimates.items():
                values.append(getattr(result, kind)[reference.brain])
        rows.append(
            {"draws": count, **{kind: np.var(values, axis=0, ddof=1).mean() for kind, values in estimates.items()}}
        )
    return pd.DataFrame(rows)


def climb_ladders(
    reference: Reference, draws: Sequence[Draw], study: DegradationStudy, seed: int, masking: Masking = PLAIN_MASK
) -> Iterator[tuple[dict[str, object], np.ndarray]]:
    """The scores and the panels of each step of each ladder. Severity 0 is the scan as it is."""
    # On the degraded scans' scale, so that their pictures can share a window.
    clean = replace(segment(reference.sliced, draws, None, masking), scan=on_unit_scale(reference.sliced.scan))
    for kind, severities in study.ladders.items():
        for severity in sorted({0.0, *severities}):
            sliced, result = reference.sliced, clean
            if severity:
                sliced = slice_scan(degrade(sliced.scan, kind, severity, seed), sliced.settings)
                result = segment(sliced, draws, None, masking)
            scores = {
                "aspect": reference.aspect,
                "dice": dice(result.mask, reference.truth),
                "contrast_sd": _contrast_sd(sliced.levels, reference),
                "mask_voxels": int(result.mask.sum()),
                **reference.uncertainty(result),
            }
            yield {"kind": kind, "severity": severity, **scores}, reference.panels(result)


def _contrast_sd(levels: np.ndarray, reference: Reference) -> float:
    """How far the tumour stands out from the rest of the brain, in the z-scores that the network sees."""
    tumour, rest = levels[reference.truth], levels[reference.brain & ~reference.truth]
    return float(tumour.mean() - rest.mean()) / LEVELS_PER_SD if len(tumour) and len(rest) else np.nan


def summarise_ladders(steps: pd.DataFrame) -> pd.DataFrame:
    """Means over cases, their change from the clean scans in percent, and the share of cases whose total rose."""
    clean = steps[steps["severity"] == 0].set_index(["kind", "case"])
    steps = steps.assign(
        share_risen=steps["total"] > steps.join(clean["total"], on=["kind", "case"], rsuffix="_clean")["total_clean"]
    )
    means = steps.groupby(["kind", "severity"], sort=False)[
        ["dice", "contrast_sd", "mask_voxels", *KINDS, "share_risen"]
    ].mean()
    for kind in (*KINDS, "mask_voxels"):
        means[f"{kind.removesuffix('_voxels')}_change"] = 100 * (means[kind] / clean[kind].mean() - 1)
    return means.drop(columns="mask_voxels").reset_index()


def posterior_spreads(network: UNet) -> pd.DataFrame:
    """For each Flipout layer, from the input on: sigma as it began, and its percentiles as learned."""
    rows = [
        (depth, name, layer.initial_sigma, *np.percentile(layer.sigma.cpu().numpy(), [5, 50, 95]))
        for depth, (name, layer) in enumerate(network.flipout_layers().items(), start=1)
    ]
    return pd.DataFrame(rows, columns=["layer", "name", "initial", "p5", "median", "p95"])
