"""What an interval arm reads from its frozen U-Net."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from calipers.counting.readouts import read_counts
from calipers.networks.hardware import device
from calipers.networks.heads import activate
from calipers.networks.sampling import Draw
from calipers.settings.data import STRIDE
from calipers.settings.networks import Output


@dataclass(frozen=True)
class Reading:
    maps: dict[Output, np.ndarray]  # (N, heads, H, W)
    features: Tensor  # (N, C, H / 16, W / 16): every decoder level, mean-pooled; bfloat16, to halve the cache
    anchors: Tensor  # (N, outputs): each output's count, as a mean over its heads


@torch.no_grad()
def read_backbone(draw: Draw, planes: np.ndarray, scored: np.ndarray) -> Reading:
    """One pass, with the `mean_draw`. Nothing is counted where `scored` (N, H, W) is false."""
    network = draw.network
    with draw.applied():
        levels = network.decode(network.encode(torch.tensor(planes, device=device())))
        raw = network.heads(levels[-1], planes.shape)
    cells = planes.shape[-1] // STRIDE
    features = torch.cat([F.avg_pool2d(level.float(), level.shape[-1] // cells) for level in levels], dim=1)
    inside = scored[:, None]
    maps = {output: activate(output, values).cpu().numpy() * inside for output, values in raw.items()}
    anchors = [
        [np.mean([read_counts(output, head, None) for head in values[index]]) for output, values in maps.items()]
        for index in range(len(planes))
    ]
    return Reading(maps, features.bfloat16(), torch.tensor(anchors, dtype=torch.float32, device=device()))
