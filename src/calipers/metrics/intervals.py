"""The columns of the counting paper's Table 1, for any measurement."""

import numpy as np

from calipers.metrics.resampling import GroupBootstrap


def interval_score(lower: np.ndarray, upper: np.ndarray, truth: np.ndarray, confidence: float) -> np.ndarray:
    """Width + (2 / alpha) x the distance by which the truth is missed. Lower is better."""
    miss = (lower - truth).clip(min=0) + (truth - upper).clip(min=0)
    return upper - lower + 2 / (1 - confidence) * miss


def estimate_figures(estimate: np.ndarray, truth: np.ndarray, bootstrap: GroupBootstrap) -> dict[str, float]:
    error = np.abs(estimate - truth)

    def sd(values: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(bootstrap.covariance(values, values), 0))

    spreads = sd(estimate) * sd(truth)
    correlation = bootstrap.covariance(estimate, truth) / np.where(spreads > 1e-6, spreads, np.nan)
    return {
        "items": len(truth),
        "groups": bootstrap.groups,
        "mean_truth": float(truth.mean()),
        **bootstrap.summarise("mean_estimate", bootstrap.mean(estimate)),
        **bootstrap.summarise("mae", bootstrap.mean(error)),
        "mae_sd": float(error.std()),
        **bootstrap.summarise("correlation", correlation.clip(-1, 1)),
    }


def interval_figures(
    kind: str,
    lower: np.ndarray,
    upper: np.ndarray,
    truth: np.ndarray,
    confidence: float,
    bootstrap: GroupBootstrap,
    two_sided: bool = True,
) -> dict[str, float]:
    """Coverage with its count; the width, unless the interval is open above; the score, if it has two sides."""
    covered = (lower <= truth) & (truth <= upper)
    figures = {f"covered_{kind}": int(covered.sum()), **bootstrap.summarise_share(f"coverage_{kind}", covered)}
    if np.isfinite(upper).all():
        figures |= bootstrap.summarise(f"width_{kind}", bootstrap.mean(upper - lower))
        if two_sided:
            scores = interval_score(lower, upper, truth, confidence)
            figures |= bootstrap.summarise(f"score_{kind}", bootstrap.mean(scores))
    return figures
