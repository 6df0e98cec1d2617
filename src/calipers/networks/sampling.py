"""Draws of a network's weights. One draw serves every slice and tile of a case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from calipers.networks.hardware import autocast, device
from calipers.networks.heads import activate
from calipers.networks.stochastic import Stochastic
from calipers.networks.unet import UNet
from calipers.settings.networks import Output

# Batches of about this many pixels keep the activations in the processor's cache.
_BATCH_PIXELS = {"cpu": 2**17, "cuda": 2**21}
FLIPS = ((), (3,), (2,), (2, 3))


@dataclass(frozen=True)
class Draw:
    """A network with its random layers fixed. A layer that `weights` lacks uses its mean."""

    network: UNet
    weights: dict[Stochastic, Tensor]
    flip: tuple[int, ...] = ()  # The axes along which it sees the planes reversed

    def apply(self) -> None:
        for layer in _random_layers(self.network):
            layer.drawn = self.weights.get(layer)


def _random_layers(network: UNet) -> list[Stochastic]:
    return [layer for layer in network.modules() if isinstance(layer, Stochastic)]


@torch.no_grad()
def make_draws(members: Sequence[UNet], count: int, seed: int, flips: int = 1) -> list[Draw]:
    """`count` draws shared among the members and the flips, or one for each pair if nothing is random."""
    generator = torch.Generator().manual_seed(seed)
    pairs = list(product(members, FLIPS[:flips]))
    count = max(count, len(pairs)) if _random_layers(members[0]) else len(pairs)
    return [
        Draw(network, {layer: layer.sample(generator) for layer in _random_layers(network)}, flip)
        for network, flip in (pairs[index * len(pairs) // count] for index in range(count))
    ]


def batch_slices(shape: Sequence[int]) -> list[slice]:
    """Cut planes of shape (N, ..., H, W) into batches."""
    size = max(_BATCH_PIXELS[device().type] // (shape[-2] * shape[-1]), 1)
    return [slice(start, start + size) for start in range(0, shape[0], size)]


@torch.inference_mode()
def sample_maps(draws: Sequence[Draw], planes: Tensor) -> Iterator[dict[Output, Tensor]]:
    """Each draw's activated outputs (N, heads, H, W). A deterministic encoder runs once for all."""
    planes = planes.to(device())
    encoded_by = None
    for draw in draws:
        network = draw.network
        draw.apply()
        with autocast():
            if (network, draw.flip) != encoded_by or network.design.bayesian == "all":
                skips, encoded_by = network.encode(planes.flip(draw.flip)), (network, draw.flip)
            raw = network.heads(network.decode(skips)[-1])
        yield {output: activate(output, values).flip(draw.flip) for output, values in raw.items()}
