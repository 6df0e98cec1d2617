"""The size of error to expect in a count. Conformal calibration finds the factor that it needs."""

import math

import numpy as np

# One object's worth of the method's own half-width adds as much variance as this many plain objects do.
_BORDERLINE_WEIGHT = 10


def count_doubt(estimate: float, half_widths: np.ndarray, tiles: float = 1) -> tuple[float, float]:
    """The spread; and the doubt, which is the method's own half-width against the spread of any such count.

    A tile's variance grows with its objects, and more with those that are borderline. The spread of `tiles`
    tiles is at least the sum of theirs, as if all erred one way.
    """
    own = float(half_widths[np.isfinite(half_widths)].mean())
    plain = tiles * (estimate + tiles)
    return math.sqrt(plain + tiles * _BORDERLINE_WEIGHT * own), own / math.sqrt(plain)
