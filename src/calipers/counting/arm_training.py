"""Train an interval arm on a frozen U-Net, whose features are computed once."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from calipers.counting.backbone import read_backbone
from calipers.counting.interval_losses import arm_loss, captured, widths
from calipers.datasets.store import Planes
from calipers.imaging.instances import IGNORED, count_labels
from calipers.networks.hardware import device, place
from calipers.networks.interval_arm import IntervalArm
from calipers.networks.sampling import batch_slices, mean_draw
from calipers.networks.unet import UNet
from calipers.settings.networks import ArmRow
from calipers.training.loop import fit


@dataclass(frozen=True)
class _Cache:
    """A row for each version of each plane, the originals first."""

    features: Tensor
    anchors: Tensor
    counts: Tensor


def train_arm(
    backbone: UNet,
    train: Planes,
    validation: Planes,
    row: ArmRow,
    augmented_share: float,
    seed: int,
    checkpoint: Path | None = None,
) -> tuple[IntervalArm, list[dict[str, float]]]:
    backbone.eval()
    torch.manual_seed(seed)
    arm = place(IntervalArm(backbone.design, row))
    objective = _Objective(arm, _cache(backbone, train), _cache(backbone, validation), train, augmented_share)
    return arm, fit(arm, objective, row, seed, checkpoint)


def _cache(backbone: UNet, planes: Planes) -> _Cache:
    versions, rows = np.arange(planes.versions).repeat(planes.size), np.tile(planes.rows, planes.versions)
    draw, features, anchors, counts = mean_draw(backbone), [], [], []
    for batch in batch_slices((len(rows), *planes.images.shape[2:])):
        chosen = versions[batch], rows[batch]
        images, labels = planes.images[chosen], planes.labels[chosen]
        reading = read_backbone(draw, images, labels != IGNORED)
        features.append(reading.features)
        anchors.append(reading.anchors)
        counts += [count_labels(plane) for plane in labels]
    return _Cache(torch.cat(features), torch.cat(anchors), torch.tensor(counts, dtype=torch.float32, device=device()))


class _Objective:
    """An epoch has as many examples as the cache. Every batch is full, since the loss is a batch statistic."""

    def __init__(
        self, arm: IntervalArm, train: _Cache, validation: _Cache, planes: Planes, augmented_share: float
    ) -> None:
        self.arm, self.train, self.validation = arm, train, validation
        self.planes, self.augmented_share = planes, augmented_share
        self.steps = max(len(train.counts) // arm.design.batch, 1)

    def losses(self, rng: np.random.Generator) -> Iterator[Tensor]:
        for _ in range(self.steps):
            indices = rng.integers(self.planes.size, size=self.arm.design.batch)
            rows = self.planes.pick_versions(len(indices), self.augmented_share, rng) * self.planes.size + indices
            count, half_widths = self.arm(self.train.features[rows].float(), self.train.anchors[rows])
            yield arm_loss(count, half_widths, self.train.counts[rows], self.arm.design)

    def validate(self) -> dict[str, float]:
        count, half_widths = self.arm(self.validation.features.float(), self.validation.anchors)
        truth = self.validation.counts
        return {
            "validation_loss": float(arm_loss(count, half_widths, truth, self.arm.design)),
            "validation_mae": float((count - truth).abs().mean()),
            "validation_coverage": float(captured(count, half_widths, truth)[:, -1].float().mean()),
            "validation_width": float(widths(half_widths)[:, -1].mean()),
        }
