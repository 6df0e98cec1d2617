"""Train a U-Net on stored planes."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from calipers.datasets.store import Planes
from calipers.imaging.darkness import is_dark
from calipers.imaging.instances import IGNORED, count_labels
from calipers.networks.hardware import autocast, place, to_device
from calipers.networks.sampling import batch_slices, make_draws
from calipers.networks.unet import UNet
from calipers.settings.networks import NetworkRow, Output
from calipers.training.fading import fade
from calipers.training.jitter import Jitter, jitter_scans, vary_dyes
from calipers.training.loop import fit
from calipers.training.losses import (
    free_energy,
    kl_share,
    map_loss,
    plane_dice_loss,
    relaxed_winner_takes_all,
    soft_dice_loss,
)
from calipers.training.targets import TARGETS

_WATCHED_PIXELS = 2**19


def train_unet(
    train: Planes,
    validation: Planes,
    row: NetworkRow,
    augmented_share: float,
    seed: int,
    jitter: Jitter = jitter_scans,
    checkpoint: Path | None = None,
) -> tuple[UNet, list[dict[str, float]]]:
    torch.manual_seed(seed)
    network = place(UNet(train.images.shape[2], row))
    objective = UNetObjective(network, train, validation, row, augmented_share, jitter)
    return network, fit(network, objective, row, seed, checkpoint)


def _labelled(labels: np.ndarray) -> Tensor:
    return to_device(labels[:, None] != IGNORED)


def _is_stained(image: np.ndarray, labels: np.ndarray) -> bool:
    """Fluorescence has no dyes that absorb light. A small image's black padding is not its background."""
    known = labels != IGNORED
    return bool(known.any()) and not is_dark(image[:, known.any(1)][..., known.any(0)])


def _blend(labels: np.ndarray, most: float) -> Tensor:
    """How much each plane takes of the one before it: nothing where that is padding, or otherwise has no label."""
    known = _labelled(labels).roll(1, 0)
    return torch.rand(len(labels), 1, 1, 1, device=known.device) * most * known


def _mixed(planes: Tensor, blend: Tensor | None) -> Tensor:
    """Mixup (Zhang et al. 2018): each plane, with a share `blend` of the one before it in the batch."""
    return planes if blend is None else planes.float().lerp(planes.float().roll(1, 0), blend)


class UNetObjective:
    """An epoch has `epoch_steps` batches, or else shows the area of each training plane once."""

    def __init__(
        self, network: UNet, train: Planes, validation: Planes, row: NetworkRow, augmented_share: float, jitter: Jitter
    ) -> None:
        self.network, self.train, self.validation, self.row = network, train, validation, row
        self.augmented_share, self.jitter = augmented_share, jitter
        self.side = train.images.shape[-1]
        self.crop = row.crop or self.side
        once = round(train.size * (self.side / self.crop) ** 2)
        self.examples = row.epoch_steps * row.batch if row.epoch_steps else once
        self.steps = math.ceil(self.examples / row.batch)
        self.flipout = list(network.flipout_layers().values())
        terms = ((row.dice_weight, soft_dice_loss), (row.plane_dice_weight, plane_dice_loss))
        self.dice_terms = [(weight, loss) for weight, loss in terms if weight]
        counts = [count_labels(train.labels[0, index]) for index in train.rows] if row.object_share else 0
        self.by_object = np.repeat(train.rows, counts)  # Each object's plane
        self.is_stained = np.zeros(train.images.shape[1], bool)
        for index in train.rows if row.dye_jitter else ():
            self.is_stained[index] = _is_stained(train.images[0, index], train.labels[0, index])

    def losses(self, rng: np.random.Generator) -> Iterator[Tensor]:
        shuffled = rng.permutation(max(self.examples, self.train.size))[: self.examples]
        order = self.train.rows[shuffled % self.train.size]
        if len(self.by_object):
            order = np.where(
                rng.random(len(order)) < self.row.object_share, rng.choice(self.by_object, len(order)), order
            )
        batch_pixels = self.train.size * self.side**2 / self.steps
        for step, indices in enumerate(np.array_split(order, self.steps)):
            images, labels = self._batch(indices, rng)
            blend = _blend(labels, self.row.mixup) if self.row.mixup else None
            with autocast():
                outputs = self.network(_mixed(images, blend))
            loss = self._loss(outputs, labels, blend)
            if self.flipout:
                share = kl_share(self.row.kl_schedule, step, self.steps)
                loss = free_energy(loss, self._kl(), self.row.kl_weight, share, batch_pixels)
            yield loss

    def validate(self) -> dict[str, float]:
        rows = self.validation.rows
        if self.row.schedule != "plateau":  # Only the curves read it, so a sample will do
            rows = rows[:: math.ceil(len(rows) * self.side**2 / _WATCHED_PIXELS)]
        total = 0.0
        for seed, batch in enumerate(batch_slices((len(rows), self.side, self.side))):
            chosen = rows[batch]
            images = to_device(self.validation.images[0, chosen])
            with make_draws([self.network], 1, seed)[0].applied():
                outputs = self.network(images)
            total += float(self._loss(outputs, self.validation.labels[0, chosen])) * len(images)
        figures = {"validation_loss": total / len(rows)}
        if self.flipout:
            sigma = torch.cat([layer.sigma.flatten() for layer in self.flipout])
            figures |= {"kl": float(self._kl()), "mean_sigma": float(sigma.mean())}
        return figures

    def _kl(self) -> Tensor:
        return torch.stack([layer.kl() for layer in self.flipout]).sum()

    def _batch(self, indices: np.ndarray, rng: np.random.Generator) -> tuple[Tensor, np.ndarray]:
        """Jitter takes whole planes, and makes its own crop."""
        side = self.side if self.row.jitter else self.crop
        images, labels = map(np.stack, zip(*(self._example(index, side, rng) for index in indices), strict=True))
        planes = to_device(images)
        if self.row.faint_share:
            planes = fade(planes.float(), torch.from_numpy(labels), self.row.faint_share)
        if self.row.jitter:
            planes, warped = self.jitter(planes.float(), torch.from_numpy(labels), self.crop, self.row.jitter)
            labels = warped.numpy()
        if self.is_stained[indices].any():
            planes, stained = planes.float(), to_device(np.flatnonzero(self.is_stained[indices]))
            planes[stained] = vary_dyes(planes[stained], self.row.dye_jitter)
        return planes, labels

    def _example(self, index: int, side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        (version,) = self.train.pick_versions(1, self.augmented_share, rng)
        top, left = rng.integers(self.side - side + 1, size=2)
        rows, columns = slice(top, top + side), slice(left, left + side)
        return self.train.images[version, index, :, rows, columns], self.train.labels[version, index, rows, columns]

    def _loss(self, outputs: dict[Output, Tensor], labels: np.ndarray, blend: Tensor | None = None) -> Tensor:
        scored = _labelled(labels)
        losses = []
        for output, raw in outputs.items():
            target = _mixed(to_device(np.stack([TARGETS[output](plane) for plane in labels]))[:, None], blend)
            losses.append(relaxed_winner_takes_all(map_loss(output, raw, target, scored)))
            for weight, dice_loss in self.dice_terms if output == "segmentation" else ():
                losses.append(weight * dice_loss(raw.sigmoid() * scored, target))
        return torch.stack(losses).sum()
