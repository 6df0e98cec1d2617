"""95% confidence intervals that resample whole groups, since a patient's slices or tiles are not independent."""

import numpy as np
from scipy.special import betaincinv

RESAMPLES = 2000
_TAILS = (0.025, 0.975)


class GroupBootstrap:
    """A figure is a vector: its value on the sample itself, then its value on each resample."""

    def __init__(self, groups: np.ndarray, seed: int = 0) -> None:
        names, self._index = np.unique(groups, return_inverse=True)
        self.groups = len(names)
        picks = np.random.default_rng(seed).multinomial(self.groups, [1 / self.groups] * self.groups, RESAMPLES)
        self._picks = np.vstack([np.ones(self.groups), picks])

    def total(self, values: np.ndarray) -> np.ndarray:
        return self._picks @ np.bincount(self._index, np.asarray(values, float))

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.ratio(values, np.ones(len(values)))

    def ratio(self, numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.total(numerators) / self.total(denominators)

    def covariance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        first, second = first - first.mean(), second - second.mean()
        return self.mean(first * second) - self.mean(first) * self.mean(second)

    def summarise(self, name: str, figure: np.ndarray) -> dict[str, float]:
        """The value with its `_low` and `_high`. One group alone gives no interval."""
        resampled = figure[1:]
        finite = resampled[np.isfinite(resampled)]
        low, high = np.quantile(finite, _TAILS) if self.groups > 1 and len(finite) else (np.nan, np.nan)
        return {name: float(figure[0]), f"{name}_low": float(low), f"{name}_high": float(high)}

    def summarise_share(self, name: str, hits: np.ndarray) -> dict[str, float]:
        """Never narrower than the exact binomial interval: resampling 7 of 7 would claim certainty."""
        figures = self.summarise(name, self.mean(hits))
        low, high = clopper_pearson(int(hits.sum()), len(hits)) if self.groups > 1 else (0.0, 1.0)
        figures[f"{name}_low"] = float(np.fmin(figures[f"{name}_low"], low))
        figures[f"{name}_high"] = float(np.fmax(figures[f"{name}_high"], high))
        return figures


def clopper_pearson(hits: int, trials: int) -> tuple[float, float]:
    low = betaincinv(hits, trials - hits + 1, _TAILS[0]) if hits else 0
    high = betaincinv(hits + 1, trials - hits, _TAILS[1]) if hits < trials else 1
    return float(low), float(high)
