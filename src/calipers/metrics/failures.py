"""Scores that need no truth and should rank a case by its Dice, and how well they do."""

import numpy as np
import pandas as pd

# A mask below the first should be flagged for review, and one above the second should not.
POOR_DICE, GOOD_DICE = 0.7, 0.8


def expected_dice(probability: np.ndarray, mask: np.ndarray) -> float:
    """2 sum(p x mask) / (sum(p) + sum(mask)): about the Dice to expect if the probabilities are true."""
    sizes = probability.sum(dtype=np.float64) + np.count_nonzero(mask)
    return float(2 * probability[mask].sum(dtype=np.float64) / sizes) if sizes else 1.0


def pairwise_dice(overlaps: np.ndarray) -> float:
    """The mean Dice between two draws, from the (T, T) sizes of their masks' intersections."""
    first, second = np.triu_indices(len(overlaps), k=1)
    if not len(first):
        return np.nan
    own, shared = overlaps.diagonal(), overlaps[first, second]
    sizes = own[first] + own[second]
    return float(np.where(sizes > 0, 2 * shared / np.maximum(sizes, 1), 1).mean())


def spearman(trust: np.ndarray, dice: np.ndarray) -> float:
    ranks = pd.DataFrame({"trust": trust, "dice": dice}).rank()
    return float(ranks.corr().to_numpy()[0, 1])


def risk_coverage(trust: np.ndarray, dice: np.ndarray) -> np.ndarray:
    """The mean 1 - Dice of the 1, 2, ... n most trusted cases. Its mean is the area under the curve.

    Tied cases share their mean risk, so their order plays no part.
    """
    if np.isnan(trust).any():
        return np.full(len(dice), np.nan)
    risk = pd.Series(1 - dice).groupby(trust).transform("mean").to_numpy()
    return np.cumsum(risk[np.argsort(-trust)]) / np.arange(1, len(risk) + 1)
