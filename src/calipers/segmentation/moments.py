"""Running moments of the draws' probabilities, so that the draws themselves are never kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Moments:
    mean: Tensor
    variance: Tensor
    overlaps: Tensor  # (T, T): pixels that two draws' masks share; the diagonal holds their sizes


def moments(probabilities: Iterable[Tensor]) -> Moments:
    """Welford's update, under which identical draws have a variance of exactly 0."""
    masks = []
    for count, probability in enumerate(probabilities, start=1):
        if count == 1:
            mean, squares = torch.zeros_like(probability), torch.zeros_like(probability)
        deviation = probability - mean
        mean += deviation / count
        squares.addcmul_(deviation, probability - mean)
        masks.append((probability > 0.5).flatten())
    stacked = torch.stack(masks).float()
    return Moments(mean, squares / len(masks), (stacked @ stacked.T).double())


def pool(parts: Sequence[Moments]) -> Moments:
    """Over equal sets of draws, by the law of total variance."""
    if len(parts) == 1:
        return parts[0]
    mean = torch.stack([part.mean for part in parts]).mean(0)
    variance = torch.stack([part.variance + (part.mean - mean).square() for part in parts]).mean(0)
    return Moments(mean, variance, torch.stack([part.overlaps for part in parts]).mean(0))
