"""How far to trust a mask, judged from its probabilities alone."""

from typing import NamedTuple

from torch import Tensor

from calipers.metrics.failures import expected_dice

# Below this a voxel is plain background. There are so many of those that their sum would drown a small tumour.
_FAINTEST = 0.05
# The doubtful rim lies between this probability and 1 less it.
_RIM = 0.1
_LEAST_SPREAD_ML = 5


class Doubt(NamedTuple):
    expected_dice: float
    spread_ml: float  # The size of error to expect in the volume, short of a factor that calibration finds


def doubt_of(probability: Tensor, voxel_ml: float) -> Doubt:
    """An empty mask has an expected Dice of 0: it may as well be a missed tumour as none."""
    values = probability[probability > _FAINTEST].double().cpu().numpy()
    mask, rim = values > 0.5, (values > _RIM) & (values < 1 - _RIM)
    return Doubt(expected_dice(values, mask) if mask.any() else 0.0, _LEAST_SPREAD_ML + float(rim.sum()) * voxel_ml)
