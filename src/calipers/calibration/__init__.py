"""From raw intervals to calibrated ones. Half-widths are (..., 2): below and above the estimate."""
