"""The arm that reads a frozen U-Net's features and gives a count with its bounds."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from calipers.settings.networks import Architecture, ArmRow

BLOCKS = 3
# The local corrections of a tile's 256 cells are summed; this keeps one optimiser step from moving the count far.
LOCAL_SCALE = 0.1


class _Residual(nn.Module):
    def __init__(self, filters: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(filters, filters, 3, padding=1)
        self.second = nn.Conv2d(filters, filters, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        x = F.relu(x + self.second(F.relu(self.first(x))))
        return F.max_pool2d(x, 2, ceil_mode=True)


class IntervalArm(nn.Module):
    """Residual blocks with max-pooling, then a linear count and softplus residuals.

    The count is the mean of the backbone's own counts (its anchors) plus a learned correction. Pooling loses
    how many objects there are, so part of the correction is made for each cell of the feature grid, and summed.
    Residuals accumulate over the confidences, so a higher confidence never has the narrower interval.
    """

    def __init__(self, backbone: Architecture, design: ArmRow) -> None:
        super().__init__()
        self.design = design
        channels = backbone.filters * (2**backbone.levels - 1)
        anchors = len(backbone.outputs)
        self.trunk = nn.Sequential(
            nn.Conv2d(channels, design.filters, 1), *(_Residual(design.filters) for _ in range(BLOCKS))
        )
        self.correction = nn.Linear(design.filters + anchors, 1)
        self.residuals = nn.Linear(design.filters + 2 * anchors, 2 * len(design.confidences))
        self.local = nn.Sequential(nn.Conv2d(channels, design.filters, 1), nn.ReLU(), nn.Conv2d(design.filters, 1, 1))
        for weights in (*self.correction.parameters(), *self.local[-1].parameters()):
            nn.init.zeros_(weights)
        # Start wide: with nothing captured, the width term has no gradient.
        nn.init.constant_(self.residuals.bias, 2)

    def forward(self, features: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
        """From features (N, C, h, w) and anchors (N, A): counts (N,) and half-widths (N, levels, 2).

        The last axis is (below, above). The open side of a one-sided interval is infinite.
        """
        pooled = self.trunk(features).mean((2, 3))
        count = anchors.mean(1)
        disagreement = anchors - count[:, None]
        if self.design.corrects_count:
            count = count + self.correction(torch.cat([pooled, disagreement], dim=1))[:, 0]
            count = count + LOCAL_SCALE * self.local(features).sum((1, 2, 3))
        steps = self.residuals(torch.cat([pooled, anchors.sqrt(), disagreement.abs()], dim=1))
        half_widths = F.softplus(steps).unflatten(1, (-1, 2)).cumsum(1)
        open_sides = torch.tensor([self.design.sides == "upper", self.design.sides == "lower"])
        return count, half_widths.masked_fill(open_sides.to(count.device), torch.inf)
