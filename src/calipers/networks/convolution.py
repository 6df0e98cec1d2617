"""The 3x3 convolution, which may follow a doubling of the plane by nearest neighbour.

Of the nine taps that see a doubled plane, only four see different pixels. Summing the others gives one transposed
convolution with the same result, in 4/9 of the operations.
"""

import torch
from torch import Tensor, nn
from torch.backends.cpu import get_cpu_capability
from torch.nn import functional as F

from calipers.networks.winograd import Winograd


def kernel_of(weight: Tensor, upsamples: bool) -> Tensor:
    """What `convolve` takes, from weights (outputs, inputs, 3, 3)."""
    if not upsamples:
        return weight
    return F.avg_pool2d(weight.flip(2, 3), 2, stride=1, padding=1, divisor_override=1).transpose(0, 1)


def convolve(x: Tensor, kernel: Tensor, bias: Tensor | None, upsamples: bool) -> Tensor:
    if upsamples:
        return F.conv_transpose2d(x, kernel, bias, stride=2, padding=1)
    if _repays_winograd(x, kernel):
        return Winograd.apply(x, kernel, bias)
    return F.conv2d(x, kernel, bias, padding=1)


def _repays_winograd(x: Tensor, kernel: Tensor) -> bool:
    """In training, for wide layers, on a processor whose multiplications are slow: one without AVX-512.

    Its sparse matrices take some 600 bytes for each pixel of a plane.
    """
    if not (x.requires_grad and x.is_cpu and x.dtype == torch.float32) or torch.is_autocast_enabled("cpu"):
        return False
    pairs, pixels = kernel.shape[0] * kernel.shape[1], x.shape[2] * x.shape[3]
    # torch's own gradient is at its slowest on large planes, so there a narrower layer gains too.
    is_wide = pairs >= (2**10 if pixels >= 2**15 else 2**11)
    return is_wide and len(x) * pixels >= 2**10 and pixels <= 2**16 and get_cpu_capability() == "AVX2"


class Conv(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, upsamples: bool = False) -> None:
        super().__init__(inputs, outputs, 3, padding=1)
        self.upsamples = upsamples

    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, kernel_of(self.weight, self.upsamples), self.bias, self.upsamples)
