"""Line charts. Each takes the tables that DVC plots too."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

LADDER_LABELS = {
    "blur": "Gaussian blur: sigma in pixels",
    "rayleigh": "Rayleigh noise: sigma",
    "rician": "Rician noise: sigma",
    "brightness": "Brightness: levels taken away",
}
_SCORE_LABELS = {
    "doubt": "Review score",
    "mean_uncertainty": "Mean uncertainty",
    "pairwise_dice": "Agreement of draws",
    "expected_dice": "Expected Dice",
    "oracle": "Perfect ranking",
    "chance": "No ranking",
}


def _grid(count: int, columns: int = 4, height: float = 2.9) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(min(4 + 3 * columns, 13), height * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def intervals(methods: Mapping[str, pd.DataFrame], unit: str, items: str) -> Figure:
    """Each test item's truth within its calibrated interval, in order of the truth."""
    figure, panels = _grid(len(methods))
    ceiling = 1.05 * max(
        rows.replace(np.inf, 0)[["truth", "upper_conformal"]].to_numpy().max() for rows in methods.values()
    )
    for panel, (name, rows) in zip(panels, methods.items(), strict=True):
        held = rows["truth"].between(rows["lower_conformal"], rows["upper_conformal"])
        upper, size = rows["upper_conformal"].clip(upper=ceiling), 16 if len(rows) < 100 else 4
        panel.bar(
            rows["position"],
            upper - rows["lower_conformal"],
            0.8 if len(rows) < 100 else 1,
            rows["lower_conformal"],
            color="#a6cee3",
            label="Interval",
        )
        panel.scatter(rows["position"], rows["estimate"], 2 * size, "#1f78b4", marker="_", label="Estimate")
        panel.scatter(rows["position"][held], rows["truth"][held], size, "black", label="Truth, held")
        panel.scatter(
            rows["position"][~held], rows["truth"][~held], 2 * size, "#d62728", marker="x", label="Truth, missed"
        )
        panel.set(
            title=f"{name}: {held.sum()} of {len(rows)}",
            xlabel=f"Test {items}, by truth",
            ylabel=unit,
            ylim=(0, ceiling + 1),
        )
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def curves(networks: Mapping[str, pd.DataFrame]) -> Figure:
    figure, panels = _grid(len(networks), height=2.4)
    for panel, (name, rows) in zip(panels, networks.items(), strict=True):
        means = rows.groupby("epoch").mean()
        panel.plot(means["loss"], ".-", label="Training")
        panel.plot(means["validation_loss"], ".-", label="Validation")
        panel.set(title=name, xlabel="Epoch", ylabel="Loss")
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    panels[0].legend(frameon=False)
    return figure


def reliability(methods: Mapping[str, pd.DataFrame]) -> Figure:
    figure, panels = _grid(2, height=4)
    titles = {"brain": "Within the brain", "band": "Within 5 mm of the tumour's edge"}
    for panel, (region, title) in zip(panels, titles.items(), strict=True):
        panel.plot([0, 1], [0, 1], "--", color="grey")
        for name, rows in methods.items():
            panel.plot("probability", "observed", ".-", data=rows[rows["region"] == region], label=name)
        panel.set(title=title, xlabel="Predicted probability", ylabel="Share that is tumour")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def risk(rows: pd.DataFrame) -> Figure:
    figure, (panel,) = _grid(1, height=3.6)
    for column, label in _SCORE_LABELS.items():
        panel.plot(rows["coverage"], rows[column], "--" if column in ("oracle", "chance") else "o-", label=label)
    panel.set(xlabel="Share of cases kept, most trusted first", ylabel="Mean 1 - Dice of those kept")
    panel.legend(frameon=False, fontsize="small")
    return figure


def draws(rows: pd.DataFrame) -> Figure:
    figure, panels = _grid(2)
    for panel, kind in zip(panels, ("aleatoric", "epistemic"), strict=True):
        panel.plot(rows["draws"], rows[kind], "o-", label="Measured")
        panel.plot(
            rows["draws"], rows[kind].iloc[0] * rows["draws"].iloc[0] / rows["draws"], "--", color="grey", label="1 / T"
        )
        panel.set(title=kind.capitalize(), xlabel="Draws, T", ylabel="Variance of the estimate", ylim=(0, None))
    panels[0].legend(frameon=False)
    return figure


def degradation(steps: pd.DataFrame) -> Figure:
    ladders = list(steps.groupby("kind", sort=False))
    figure, panels = _grid(2 * len(ladders), columns=len(ladders), height=2.6)
    for (kind, rows), above, below in zip(ladders, panels, panels[len(ladders) :], strict=False):
        above.plot(rows["severity"], rows["dice"], "o-", color="black")
        above.set(ylabel="Dice", ylim=(0, 1))
        for part, style in (("aleatoric", "o-"), ("epistemic", "o-"), ("total", "k:")):
            below.plot(rows["severity"], rows[f"{part}_change"], style, label=part.capitalize())
        below.axhline(0, color="grey", linewidth=0.5)
        below.set(xlabel=LADDER_LABELS[str(kind)], ylabel="Change in uncertainty, %")
    panels[len(ladders)].legend(frameon=False)
    return figure


def posterior(layers: pd.DataFrame) -> Figure:
    figure, (panel,) = _grid(1, height=3.2)
    panel.fill_between(
        layers["layer"], layers["p5"], layers["p95"], color="#a6cee3", label="Learned: 5th to 95th percentile"
    )
    panel.plot(layers["layer"], layers["median"], "o-", label="Learned: median")
    panel.plot(layers["layer"], layers["initial"], "--", color="black", label="Initial")
    panel.set(xlabel="Flipout layer, from the input on", ylabel="Posterior sd of a weight", yscale="log")
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    return figure
