"""The U-Net's last layer: M heads for each kind of output."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from calipers.settings.networks import Output

# The raw density output, squared, is objects for each this many pixels: about 1 inside a nucleus.
DENSITY_PIXELS = 100
# The raw distance output is in units of this many pixels.
DISTANCE_PIXELS = 4
# Objects are rare, and a squared output has no gradient at 0.
_INITIAL_BIAS = {"segmentation": -3.0, "density": 0.3, "distance": 0.0, "centre": -3.0}


class Heads(nn.Module):
    def __init__(self, channels: int, outputs: tuple[Output, ...], heads: int, patch: int) -> None:
        super().__init__()
        self.outputs, self.patch = outputs, patch
        self.conv = nn.Conv2d(channels, len(outputs) * heads * patch**2, 1)
        for output, bias in zip(outputs, self.conv.state_dict()["bias"].chunk(len(outputs)), strict=True):
            bias.fill_(_INITIAL_BIAS[output])

    def forward(self, features: Tensor, shape: Sequence[int]) -> dict[Output, Tensor]:
        """Raw float32 outputs, each (N, heads, H, W), for planes whose `shape` ends in H and W."""
        raw = self.conv(features).float().contiguous()
        if self.patch > 1:
            raw = F.pixel_shuffle(raw, self.patch)[..., : shape[-2], : shape[-1]]
        return dict(zip(self.outputs, raw.chunk(len(self.outputs), dim=1), strict=True))


def activate(output: Output, raw: Tensor) -> Tensor:
    """A probability, a nearness to an object's centre from 0 to 1, objects for each pixel, or a distance in pixels."""
    if output in ("segmentation", "centre"):
        return raw.sigmoid()
    if output == "density":
        return raw.square() / DENSITY_PIXELS
    return raw * DISTANCE_PIXELS
