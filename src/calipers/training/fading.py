"""Make some of a batch's tumours faint, and keep their labels.

A network that has learned a few dozen bright tumours is sure that faint tissue is healthy. It then misses such a
tumour with no doubt to show for it, and the interval misses too.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from calipers.imaging.intensity import MEDIAN_LEVEL

# The share of its brightness that a tumour loses varies smoothly over a plane, between this many knots a side.
_KNOTS, _MEAN_LOSS, _SD_OF_LOSS, _MOST_LOSS = 5, 0.35, 0.4, 0.8
_MOST_BLEND = 0.6


def fade(planes: Tensor, labels: Tensor, share: float) -> Tensor:
    """Of that share of planes (N, C, H, W), half are dimmed, and half are blended with one that holds no tumour."""
    count, faded = round(share * len(planes)), planes.clone()
    if not count:
        return faded
    faded[:count:2] = _dimmed(planes[:count:2], (labels[:count:2, None] > 0).to(planes))
    healthy = torch.nonzero((labels == 0).flatten(1).all(1))[:, 0]
    if len(healthy):
        others = healthy[torch.randint(len(healthy), (count // 2,))]
        faded[1:count:2] = _blended(planes[1:count:2], planes[others])
    return faded


def _dimmed(planes: Tensor, tumour: Tensor) -> Tensor:
    """The texture stays. The dimming runs out beyond the label, so that it draws no outline to be learned."""
    near = _smoothed(F.max_pool2d(tumour, 3, 1, 1), 3)
    near = torch.maximum(near, _smoothed(F.max_pool2d(near, 5, 1, 2), 5))
    knots = torch.randn(len(planes), 1, _KNOTS, _KNOTS, device=planes.device) * _SD_OF_LOSS + _MEAN_LOSS
    lost = F.interpolate(knots, planes.shape[2:], mode="bicubic", align_corners=True).clamp(0, _MOST_LOSS)
    return (planes - near * lost * _smoothed((planes - MEDIAN_LEVEL).clamp(min=0), 3)).clamp(min=0)


def _blended(planes: Tensor, healthy: Tensor) -> Tensor:
    """Only where both show tissue, so that the head keeps its shape."""
    in_both = (1.5 * healthy / MEDIAN_LEVEL - 0.3).clamp(0, 1) * (planes > 0)
    return planes.lerp(healthy, _MOST_BLEND * torch.rand(len(planes), 1, 1, 1, device=planes.device) * in_both)


def _smoothed(planes: Tensor, side: int) -> Tensor:
    """What `avg_pool2d` gives, in a quarter of its time on a CPU."""
    return F.pad(planes, [side // 2] * 4).unfold(2, side, 1).sum(-1).unfold(3, side, 1).sum(-1) / side**2
