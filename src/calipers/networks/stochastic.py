"""Layers whose weights are random, and the draws that fix them for a whole case."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Stochastic(nn.Module):
    """Noisy for each example in training. In evaluation it uses `drawn`, or its mean if that is None."""

    drawn: Tensor | None = None

    def sample(self, generator: torch.Generator) -> Tensor:
        """One draw. `generator` is on the CPU, so that a seed means the same on every device."""
        raise NotImplementedError


class FlipoutConv2d(Stochastic):
    """A 3x3 convolution with posterior N(mean, softplus(rho)^2) and prior N(0, 1) (Wen et al. 2018).

    The bias is a point estimate. `initial_spread` is sigma as a share of the He standard deviation.
    """

    def __init__(self, inputs: int, outputs: int, initial_spread: float) -> None:
        super().__init__()
        he_sd = math.sqrt(2 / (9 * inputs))
        self.initial_sigma = initial_spread * he_sd
        self.mean = nn.Parameter(torch.randn(outputs, inputs, 3, 3) * he_sd)
        self.rho = nn.Parameter(torch.full_like(self.mean, math.log(math.expm1(self.initial_sigma))))
        self.bias = nn.Parameter(torch.zeros(outputs))

    @property
    def sigma(self) -> Tensor:
        return F.softplus(self.rho)

    def kl(self) -> Tensor:
        """KL(posterior || prior) in nats, summed over the weights."""
        sigma = self.sigma
        return (0.5 * (sigma.square() + self.mean.square() - 1) - sigma.log()).sum()

    def sample(self, generator: torch.Generator) -> Tensor:
        noise = torch.randn(self.mean.shape, generator=generator).to(self.mean.device)
        return self.mean + self.sigma * noise

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return F.conv2d(x, self.mean if self.drawn is None else self.drawn, self.bias, padding=1)
        centre = F.conv2d(x, self.mean, self.bias, padding=1)
        noise = F.conv2d(x * _signs(x), self.sigma * torch.randn_like(self.rho), padding=1)
        return torch.addcmul(centre, noise, _signs(noise))


def _signs(like: Tensor) -> Tensor:
    """A random sign for each example and channel."""
    return like.new_empty(*like.shape[:2], 1, 1).bernoulli_().mul_(2).sub_(1)


class ChannelDropout(Stochastic):
    """Drops whole channels, so that a mask is a draw of the next layer's weights."""

    def __init__(self, channels: int, rate: float) -> None:
        super().__init__()
        self.channels, self.rate = channels, rate

    def sample(self, generator: torch.Generator) -> Tensor:
        kept = torch.rand(1, self.channels, 1, 1, generator=generator) >= self.rate
        return kept / (1 - self.rate)

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return F.dropout2d(x, self.rate)
        return x if self.drawn is None else x * self.drawn.to(x)
