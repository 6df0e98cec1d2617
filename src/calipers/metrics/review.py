"""How the review flag and the outer mask did, from one method's judged items."""

import pandas as pd

from calipers.metrics.failures import GOOD_DICE, POOR_DICE
from calipers.metrics.resampling import GroupBootstrap


def review_figures(judged: pd.DataFrame, missed_share: float | None) -> dict[str, float]:
    cases = judged[judged["extent"] == "whole"]
    figures: dict[str, float] = {"flagged": int(cases["review"].sum()), "unfamiliar": int(cases["unfamiliar"].sum())}
    if "dice" in cases:
        for name, among in (("poor", cases["dice"] < POOR_DICE), ("good", cases["dice"] > GOOD_DICE)):
            figures |= {name: int(among.sum()), f"{name}_flagged": int(cases.loc[among, "review"].sum())}
    if missed_share is not None:
        bootstrap = GroupBootstrap(cases["group"].to_numpy())
        figures["outer_missed_allowed"] = missed_share
        for name in ("outer_missed", "outer_volume"):
            figures |= bootstrap.summarise(name, bootstrap.mean(cases[name].to_numpy()))
    return figures
