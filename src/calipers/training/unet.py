"""Train a U-Net on stored planes."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from calipers.datasets.store import Planes
from calipers.imaging.instances import IGNORED
from calipers.networks.hardware import autocast, device, place
from calipers.networks.sampling import Draw, batch_slices, make_draws
from calipers.networks.unet import UNet
from calipers.settings.networks import NetworkRow
from calipers.training.loop import fit
from calipers.training.losses import free_energy, kl_share, map_loss, relaxed_winner_takes_all, soft_dice_loss
from calipers.training.targets import TARGETS


def train_unet(
    train: Planes, validation: Planes, row: NetworkRow, augmented_share: float, seed: int
) -> tuple[UNet, list[dict[str, float]]]:
    torch.manual_seed(seed)
    network = place(UNet(train.images.shape[2], row))
    return network, fit(network, _Objective(network, train, validation, row, augmented_share), row, seed)


class _Objective:
    """An epoch shows the area of each training plane once, in a version picked at random."""

    def __init__(
        self, network: UNet, train: Planes, validation: Planes, row: NetworkRow, augmented_share: float
    ) -> None:
        self.network, self.train, self.validation, self.row = network, train, validation, row
        self.augmented_share = augmented_share
        self.side = train.images.shape[-1]
        self.crop = row.crop or self.side
        self.examples = round(train.size * (self.side / self.crop) ** 2)
        self.steps = math.ceil(self.examples / row.batch)
        self.flipout = list(network.flipout_layers().values())

    def losses(self, rng: np.random.Generator) -> Iterator[Tensor]:
        order = rng.permutation(self.examples) % self.train.size
        batch_pixels = self.train.size * self.side**2 / self.steps
        for step, indices in enumerate(np.array_split(order, self.steps)):
            images, labels = zip(*(self._example(index, rng) for index in indices), strict=True)
            loss = self._loss(np.stack(images), np.stack(labels))
            if self.flipout:
                share = kl_share(self.row.kl_schedule, step, self.steps)
                loss = free_energy(loss, self._kl(), self.row.kl_weight, share, batch_pixels)
            yield loss

    def validate(self) -> dict[str, float]:
        images, labels = self.validation.images[0], self.validation.labels[0]
        total = 0.0
        for seed, batch in enumerate(batch_slices(images.shape)):
            make_draws([self.network], 1, seed)[0].apply()
            total += float(self._loss(images[batch], labels[batch])) * len(images[batch])
        Draw(self.network, {}).apply()
        figures = {"validation_loss": total / len(images)}
        if self.flipout:
            sigma = torch.cat([layer.sigma.flatten() for layer in self.flipout])
            figures |= {"kl": float(self._kl()), "mean_sigma": float(sigma.mean())}
        return figures

    def _kl(self) -> Tensor:
        return torch.stack([layer.kl() for layer in self.flipout]).sum()

    def _example(self, index: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        (version,) = self.train.pick_versions(1, self.augmented_share, rng)
        top, left = rng.integers(self.side - self.crop + 1, size=2)
        rows, columns = slice(top, top + self.crop), slice(left, left + self.crop)
        return self.train.images[version, index, :, rows, columns], self.train.labels[version, index, rows, columns]

    def _loss(self, images: np.ndarray, labels: np.ndarray) -> Tensor:
        with autocast():
            outputs = self.network(torch.tensor(images, device=device()))
        scored = torch.tensor(labels[:, None] != IGNORED, device=device())
        losses = []
        for output, raw in outputs.items():
            target = torch.tensor(np.stack([TARGETS[output](plane) for plane in labels]), device=device())
            losses.append(relaxed_winner_takes_all(map_loss(output, raw, target[:, None], scored)))
            if output == "segmentation" and self.row.dice_weight:
                losses.append(self.row.dice_weight * soft_dice_loss(raw.sigmoid() * scored, target[:, None]))
        return torch.stack(losses).sum()
