"""One counting method, applied to planes: a network, a sampler, a readout and an interval rule."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
import torch

from calipers.bundles.trained import Trained
from calipers.calibration.held_out import Reading
from calipers.calibration.raw import percentile_half_widths
from calipers.calibration.scaling import Extent
from calipers.calibration.spreads import count_doubt
from calipers.counting.backbone import read_backbone
from calipers.counting.readouts import read_counts
from calipers.imaging.tiling import Window, in_whole_strides, pad_to
from calipers.networks.sampling import FLIPS, batch_slices, mean_draw, sample_maps
from calipers.settings.data import Slices, Tiles
from calipers.settings.methods import PeakRule, Recipe
from calipers.settings.networks import Output

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class Tally:
    """A count before calibration."""

    estimate: float
    half_widths: np.ndarray  # (confidences, 2)


@dataclass(frozen=True)
class Sampled:
    """What the networks say of one plane."""

    maps: dict[Output, np.ndarray]  # (samples, H, W)
    correction: float = 0  # The arm's, to the mean of the sampled counts
    half_widths: np.ndarray | None = None  # The arm's
    variance: np.ndarray | None = None  # Of the mask's probability, where its samples have been averaged


class Counter:
    def __init__(self, trained: Trained, recipe: Recipe) -> None:
        self.trained, self.recipe, method = trained, recipe, recipe.method
        self.confidences = trained.arm.design.confidences if trained.arm else (recipe.confidence,)
        self.readouts = trained.design.unet.outputs if trained.arm else (method.readout,)
        self.keeps_variance = isinstance(recipe.prepare, Slices)  # Only scans get an epistemic map
        self.thresholds = THRESHOLDS if method.sampler == "thresholds" else (0.5,)
        if method.sampler == "draws" and not trained.arm:
            self.draws = trained.draws(recipe)
        else:
            flips = FLIPS[: 1 if trained.arm else recipe.flips]
            each = math.ceil(len(flips) / trained.design.folds) if recipe.deal_flips else len(flips)
            dealt = cycle(flips)
            self.draws = [
                replace(mean, flip=next(dealt)) for mean in map(mean_draw, trained.members) for _ in range(each)
            ]

    @property
    def needs_padding(self) -> bool:
        """The light decoder takes an image of any size as it is."""
        return self.trained.design.unet.decoder == "full" or self.trained.arm is not None

    def sample(self, planes: np.ndarray, scored: np.ndarray) -> Iterator[Sampled]:
        """Each of planes (N, C, H, W) in turn. Its maps are 0 where `scored` (N, H, W) is false."""
        for batch in batch_slices(planes.shape):
            sampler = self._through_arm if self.trained.arm else self.sample_backbone
            yield from sampler(planes[batch], scored[batch])

    def glance(self, patches: np.ndarray) -> dict[Output, np.ndarray]:
        """The maps (N, H, W) from one pass of one network over patches (3, N, H, W)."""
        height, width = patches.shape[2:]
        padded = pad_to(patches, in_whole_strides(height), in_whole_strides(width)) if self.needs_padding else patches
        maps = next(sample_maps(self.draws[:1], torch.tensor(padded.swapaxes(0, 1))))
        return {output: values.mean(1)[:, :height, :width].cpu().numpy() for output, values in maps.items()}

    def sample_backbone(self, planes: np.ndarray, scored: np.ndarray) -> Iterator[Sampled]:
        draws = list(sample_maps(self.draws, torch.tensor(planes)))
        maps = {output: torch.cat([draw[output] for draw in draws], dim=1) for output in draws[0]}
        variance = None
        if self.recipe.method.sampler in ("none", "thresholds"):
            variance = maps["segmentation"].var(1, correction=0).cpu().numpy() if self.keeps_variance else None
            maps = {output: values.mean(1, keepdim=True) for output, values in maps.items()}
        for index, kept in enumerate(scored):
            own = {output: values[index].cpu().numpy() * kept for output, values in maps.items()}
            yield Sampled(own, variance=None if variance is None else variance[index] * kept)

    def _through_arm(self, planes: np.ndarray, scored: np.ndarray) -> Iterator[Sampled]:
        assert self.trained.arm is not None
        reading = read_backbone(self.draws[0], planes, scored)
        with torch.no_grad():
            count, half_widths = self.trained.arm(reading.features.float(), reading.anchors)
        for index, correction in enumerate((count - reading.anchors.mean(1)).tolist()):
            maps = {output: values[index] for output, values in reading.maps.items()}
            yield Sampled(maps, correction, half_widths[index].cpu().numpy().astype(float))

    def peak_rule(self, core: Window | None) -> PeakRule | None:
        """For a tile; or, with a `core`, for a block of a larger image."""
        return (self.recipe.whole_suppression if core else None) or self.recipe.suppression

    def counts(self, sampled: Sampled, core: Window | None = None) -> np.ndarray:
        """A count for each sample."""
        return np.concatenate(
            [
                read_counts(output, values, self.peak_rule(core), self.thresholds, core)
                for output in self.readouts
                for values in sampled.maps[output]
            ]
        )

    def tally(self, counts: np.ndarray, correction: float = 0, arm_half_widths: np.ndarray | None = None) -> Tally:
        estimate = max(float(counts.mean() + correction), 0.0)
        if arm_half_widths is not None:
            return Tally(estimate, arm_half_widths)
        if self.recipe.method.interval == "percentage":
            # 100% for now: calibration fits the percentage.
            return Tally(estimate, np.full((1, 2), estimate))
        return Tally(estimate, percentile_half_widths(counts, self.recipe.confidence)[None])

    def reading(self, tally: Tally, extent: Extent, size: int = 1, confidence: float | None = None) -> Reading:
        """`size` is an image's pixels. The half-widths are those at `confidence`, or at the recipe's own."""
        half_widths = tally.half_widths[self.confidences.index(confidence or self.recipe.confidence)]
        tile = self.recipe.prepare.size**2 if isinstance(self.recipe.prepare, Tiles) else 1
        size = max(size, tile)  # Within a tile, the spread follows the count alone
        spread, doubt = count_doubt(tally.estimate, half_widths, size / tile)
        return Reading(tally.estimate, half_widths, spread, doubt, extent, size)

    def tally_plane(self, sampled: Sampled) -> Tally:
        return self.tally(self.counts(sampled), sampled.correction, sampled.half_widths)
