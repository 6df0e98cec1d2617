"""The doubt above which a person should check a case, fixed on calibration cases."""

import numpy as np

from calipers.metrics.failures import GOOD_DICE, POOR_DICE

_FLAGGED_ANYWAY = 0.1
_GOOD_FLAGGED_AT_MOST = 0.2


def doubt_limit(doubt: np.ndarray, dice: np.ndarray | None = None) -> float:
    """The most doubtful tenth. With masks to go by, also every poor one, as long as few good ones come along."""
    limit = float(np.quantile(doubt, 1 - _FLAGGED_ANYWAY))
    if dice is None or not (is_poor := dice < POOR_DICE).any():
        return limit
    poor, good = doubt[is_poor], doubt[dice > GOOD_DICE]
    # New failures may look surer than these did, so a tenth of the doubt is kept as a margin.
    wanted = min(limit, 0.9 * poor.min())
    return float(max(wanted, np.quantile(good, 1 - _GOOD_FLAGGED_AT_MOST)) if good.size else wanted)
