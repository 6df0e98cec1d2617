"""How far to trust one fold's mask, judged from its probabilities alone."""

import math
from typing import NamedTuple

from calipers.segmentation.moments import Moments

# Below this a voxel is plain background. There are so many of those that their sum would drown a small tumour.
_FAINTEST = 0.05
# The volume of the doubtful rim is taken between this probability and 1 less it.
_RIM = 0.1


class Doubt(NamedTuple):
    expected_dice: float
    spread: float  # The size of error to expect in the volume, short of a factor that calibration finds


def doubt_of(found: Moments, voxel_ml: float) -> Doubt:
    """An empty mask has an expected Dice of 0: it may as well be a missed tumour as none."""
    probability = found.mean[found.mean > _FAINTEST].double()
    inside = probability[probability > 0.5]
    expected_dice = 2 * inside.sum() / (probability.sum() + len(inside)) if len(inside) else 0
    rim = ((probability > _RIM) & (probability < 1 - _RIM)).sum()
    # A rim's errors lie on both sides and partly cancel, so they grow as its root.
    return Doubt(float(expected_dice), math.sqrt(1 + float(rim) * voxel_ml))
