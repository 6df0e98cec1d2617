"""The size of error to expect in a count. Conformal calibration finds the factor that it needs."""

import numpy as np

_POISSON_SHARE = 0.5


def count_doubt(estimate: float, half_widths: np.ndarray, tiles: float = 1) -> tuple[float, float]:
    """The spread, and the doubt: how far the method's own half-widths take it past that of any such count.

    A tile's baseline grows as the root of its count. That of `tiles` tiles is the sum of theirs, as if all erred
    one way.
    """
    baseline = _POISSON_SHARE * float(np.sqrt(tiles * (estimate + tiles)))
    own = float(half_widths[np.isfinite(half_widths)].mean())
    return baseline + own, own / baseline
