"""Coverage within bands of size, or within sites."""

import pandas as pd

from calipers.metrics.items import bound_figures

_BANDS = 3


def size_bands(truth: pd.Series) -> pd.Series:
    """Thirds, or fewer where truths tie, each named for its range."""
    bands = truth.groupby(((truth.rank(method="min") - 1) * _BANDS // len(truth)).astype(int))
    names = bands.transform("min").map("{:.0f}".format) + " to " + bands.transform("max").map("{:.0f}".format)
    return names.astype(pd.CategoricalDtype(names[truth.sort_values().index].unique(), ordered=True))


def by_stratum(items: pd.DataFrame, strata: pd.Series, confidence: float) -> dict[str, dict[str, float]]:
    return {
        str(name): {
            "items": len(rows),
            "mae": float((rows["estimate"] - rows["truth"]).abs().mean()),
            **bound_figures(rows, "conformal", confidence),
        }
        for name, rows in items.groupby(strata)
    }
