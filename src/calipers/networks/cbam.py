"""The convolutional block attention module (Woo et al. 2018)."""

import torch
from torch import Tensor, nn

REDUCTION = 16


class CBAM(nn.Module):
    """A channel gate, then a 7x7 spatial gate. Keeps the shape (N, C, H, W)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // REDUCTION, 1)
        self.mlp = nn.Sequential(nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels))
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        channel_logits = self.mlp(x.mean((2, 3))) + self.mlp(x.amax((2, 3)))
        x = x * channel_logits.sigmoid()[:, :, None, None]
        pooled = torch.stack([x.mean(1), x.amax(1)], dim=1)
        return x * self.spatial(pooled).sigmoid()
