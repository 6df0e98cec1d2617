"""How the review flag does in a finished tumour project, on clean scans and on ones that it must flag.

Usage, in the project folder: python PATH/benchmarks/review.py [SCAN_OF_ANOTHER_SEQUENCE ...]
"""

import sys
from pathlib import Path

import pandas as pd

import calipers
from calipers.imaging.degradation import degrade
from calipers.imaging.scans import read_scan
from calipers.metrics.failures import GOOD_DICE, POOR_DICE, spearman

parts = {part: pd.read_csv(f"results/plots/tumour/{part}/judged.csv") for part in ("validation", "test")}
for name, cases in (parts | {"both": pd.concat(parts.values())}).items():
    flagged, poor, good = cases["reason"].notna(), cases["dice"] < POOR_DICE, cases["dice"] > GOOD_DICE
    print(
        f"{name}: Spearman {spearman(-cases['doubt'].to_numpy(), cases['dice'].to_numpy()):.3f}; flagged "
        f"{flagged[poor].sum()} of {poor.sum()} poor, {flagged[good].sum()} of {good.sum()} good, "
        f"{flagged.sum()} of {len(cases)} in all"
    )

model = calipers.load("models/tumour")
scans = [read_scan(Path(path)) for path in pd.read_csv("work/tumour/split/test.csv")["image"].unique()]
for kind, severity in (("blur", 4.4), ("rayleigh", 0.3), ("rician", 0.3)):
    results = [model.predict(scan.on_own_grid(degrade(scan, kind, severity, seed=0).voxels)) for scan in scans]
    print(f"{kind} {severity}: {sum(not result.reliable for result in results)} of {len(scans)} marked as unreliable")
for path in sys.argv[1:]:
    print(f"{Path(path).name}: {model.predict(path).reason or 'not flagged'}")
