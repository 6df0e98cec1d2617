"""An outer mask by conformal risk control (Angelopoulos et al. 2022): a lower threshold on the probability."""

from typing import Self

import numpy as np
from scipy.special import expit

from calipers.calibration.conformal import highest_confidence
from calipers.errors import InputError
from calipers.settings.base import Block

# From the whole head, which 0 stands for, up to the mask itself.
THRESHOLDS = np.append(0, expit(np.linspace(-12, 0, 97)))


def voxels_left_out(probabilities: np.ndarray) -> np.ndarray:
    """At each of THRESHOLDS."""
    return np.where(THRESHOLDS > 0, np.searchsorted(np.sort(probabilities), THRESHOLDS, side="right"), 0)


def missed_shares(probabilities_in_truth: np.ndarray) -> np.ndarray:
    """The share of a case's true voxels that each of THRESHOLDS leaves out; none if it has no tumour."""
    return voxels_left_out(probabilities_in_truth) / max(len(probabilities_in_truth), 1)


def outer_mask(probability: np.ndarray, head: np.ndarray, threshold: float) -> np.ndarray:
    return probability > threshold if threshold else head


class Outer(Block):
    missed: tuple[float, ...]  # At each of THRESHOLDS: the mean over groups
    groups: int
    asked: float

    @classmethod
    def fit(cls, missed: np.ndarray, groups: np.ndarray, asked: float) -> Self:
        """From a row of `missed_shares` for each case."""
        means = [missed[groups == group].mean(0) for group in np.unique(groups)]
        return cls(missed=np.mean(means, axis=0).round(7).tolist(), groups=len(means), asked=asked)

    @property
    def least_share(self) -> float:
        return round(1 - highest_confidence(self.groups), 3)

    @property
    def share(self) -> float:
        """As asked for, if the groups are enough for that."""
        return max(self.asked, self.least_share)

    def threshold(self, share: float) -> float:
        """The highest at which (G x the mean missed + 1) / (G + 1) is within `share`."""
        risks = (self.groups * np.array(self.missed) + 1) / (self.groups + 1)
        if not risks[0] <= share + 1e-9 < 1:
            raise InputError(
                f"missed share {share:g}: the model's {self.groups} calibration patients support "
                f"{self.least_share:g} up to 1; ask for that, or calibrate on more"
            )
        return float(THRESHOLDS[risks <= share + 1e-9][-1])
