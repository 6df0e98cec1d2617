"""The two losses that train an interval arm. Both are statistics of a whole batch."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from calipers.settings.networks import ArmRow, Sides


def log_state_shares(bounds: Tensor, truth: Tensor, sharpness: float) -> Tensor:
    """log Q: the soft share of truths (N,) in each of the B + 1 states that rising bounds (N, B) mark off.

    Membership is sigmoid(xi (y - lower)) sigmoid(xi (upper - y)), kept in logs so that Q is never 0.
    """
    gaps = sharpness * (truth[:, None] - bounds)
    membership = F.pad(F.logsigmoid(gaps), (1, 0)) + F.pad(F.logsigmoid(-gaps), (0, 1))
    return membership.logsumexp(0) - torch.tensor(len(truth)).log()


def state_cross_entropy(bounds: Tensor, truth: Tensor, target: Sequence[float], sharpness: float) -> Tensor:
    """-sum P log Q, for any distribution P over the states."""
    return -(bounds.new_tensor(target) * log_state_shares(bounds, truth, sharpness)).sum()


def target_states(confidences: Sequence[float], sides: Sides) -> list[float]:
    """P for nested intervals: (0.05, 0.9, 0.05) for 90% on both sides, (0.9, 0.1) for an upper bound."""
    tails = [(1 - confidence) / (2 if sides == "both" else 1) for confidence in confidences]
    below = [] if sides == "upper" else tails[::-1]
    above = [] if sides == "lower" else [1 - tail for tail in tails]
    return torch.tensor([0, *below, *above, 1], dtype=torch.float64).diff().tolist()


def captured(count: Tensor, half_widths: Tensor, truth: Tensor) -> Tensor:
    """(N, levels): whether each interval holds its truth."""
    error = (truth - count)[:, None]
    return (-half_widths[..., 0] <= error) & (error <= half_widths[..., 1])


def widths(half_widths: Tensor) -> Tensor:
    """(N, levels). That of a one-sided interval runs from the count to its bound."""
    return half_widths.nan_to_num(posinf=0).sum(-1)


def captured_width(count: Tensor, half_widths: Tensor, truth: Tensor) -> Tensor:
    """The mean width of the intervals that hold their truth, or 0 if none does; averaged over the levels."""
    hits = captured(count, half_widths, truth)
    return ((widths(half_widths) * hits).sum(0) / hits.sum(0).clamp(min=1)).mean()


def arm_loss(count: Tensor, half_widths: Tensor, truth: Tensor, design: ArmRow) -> Tensor:
    """Captured width + lambda x the coverage term + the count's weighted squared error.

    Proposed: the coverage term is -sum P log Q.
    Quality-driven: it is n / (alpha (1 - alpha)) x max(0, 1 - alpha - q)^2, with q the soft share inside.
    """
    # The count learns from its squared error alone, or the far heavier interval terms would drag it about.
    centre = count.detach()
    below = [] if design.sides == "upper" else [-half_widths[..., 0].flip(1)]
    above = [] if design.sides == "lower" else [half_widths[..., 1]]
    bounds = centre[:, None] + torch.cat(below + above, dim=1)
    if design.loss == "proposed":
        coverage = state_cross_entropy(bounds, truth, target_states(design.confidences, design.sides), design.sharpness)
    else:
        (confidence,) = design.confidences
        inside = log_state_shares(bounds, truth, design.sharpness)[1].exp()
        coverage = len(truth) / (confidence * (1 - confidence)) * F.relu(confidence - inside).square()
    return (
        captured_width(centre, half_widths, truth)
        + design.coverage_weight * coverage
        + design.count_weight * F.mse_loss(count, truth)
    )
