"""GroupNorm with a quick CPU path for channels-last tensors.

PyTorch's own backward kernel for that layout takes most of a training step in bfloat16. The same
gradient is two sums and two multiply-adds, and PyTorch has quick kernels for those.
"""

from typing import Any

import torch
from torch import Tensor, nn

# Below this many pixels the channels-last forward kernel is slower than a copy to the plain layout.
_SMALL_PLANE = 1024


class GroupNorm(nn.GroupNorm):
    def forward(self, x: Tensor) -> Tensor:
        if x.device.type != "cpu":
            return super().forward(x)
        return _GroupNorm.apply(x, self.weight, self.bias, self.num_groups, self.eps)


def _rows(coefficients: Tensor, like: Tensor) -> Tensor:
    """(N, C) repeated along a row of `like`: broadcasting then runs over long vectors."""
    row = coefficients.to(like.dtype)[:, :, None, None].expand(-1, -1, 1, like.shape[3])
    return row.contiguous(memory_format=torch.channels_last)


class _GroupNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, groups: int, eps: float) -> Tensor:
        n, channels, height, width = x.shape
        layout = torch.contiguous_format if height * width < _SMALL_PLANE else torch.channels_last
        y, mean, inverse_sd = torch.native_group_norm(
            x.contiguous(memory_format=layout), weight, bias, n, channels, height * width, groups, eps
        )
        ctx.save_for_backward(x, weight, mean, inverse_sd)
        return y.contiguous(memory_format=torch.channels_last)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        """dx = (w dy - mean(w dy) - z mean(w dy z)) / sd, with z = (x - mean) / sd and means over a group."""
        x, weight, mean, inverse_sd = ctx.saved_tensors
        n, groups = mean.shape
        repeats, pixels = len(weight) // groups, x.shape[2] * x.shape[3]
        mean, inverse_sd = (moment.repeat_interleave(repeats, 1) for moment in (mean, inverse_sd))

        def group_mean(sums: Tensor) -> Tensor:
            return (sums * weight).view(n, groups, repeats).mean(2).repeat_interleave(repeats, 1) / pixels

        centred = x - _rows(mean, x)
        sum_dy = dy.sum((2, 3)).to(weight.dtype)
        sum_dy_z = (dy * centred).sum((2, 3)) * inverse_sd
        offset = _rows(-inverse_sd * group_mean(sum_dy), x)
        slope = _rows(-inverse_sd.square() * group_mean(sum_dy_z), x)
        dx = torch.addcmul(offset, centred, slope, out=centred).addcmul_(dy, _rows(inverse_sd * weight, x))
        return dx, sum_dy_z.sum(0), sum_dy.sum(0), None, None
