"""Metrics as tables of text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Figures = Mapping[str, float]


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def percent(share: float) -> str:
    """90%, or 87.5%: a confidence is never rounded up."""
    return f"{100 * share:g}%"


def _cell(figures: Figures, key: str, digits: int) -> str:
    """A figure, with its confidence interval on a second line, and with its count if it is a coverage."""
    if key not in figures:
        return "n/a"
    text = f"{figures[key]:.{digits}f}"
    prefix, is_coverage, kind = key.partition("coverage_")
    if is_coverage:
        text += f" ({figures[f'{prefix}covered_{kind}']}/{figures[f'{prefix}items']})"
    if f"{key}_low" in figures:
        text += f"\n{figures[f'{key}_low']:.{digits}f} to {figures[f'{key}_high']:.{digits}f}"
    return text


def table(
    caption: str,
    methods: Mapping[str, Figures],
    columns: Mapping[str, tuple[str, int]],
    prefix: str = "",
    first: str = "Method",
) -> Table:
    """`columns` maps a heading to a figure's key and its decimals."""
    rows = [
        [name, *(_cell(figures, prefix + key, digits) for key, digits in columns.values())]
        for name, figures in methods.items()
    ]
    return Table(caption, [first, *columns], rows)


PAPER_INTERVALS = {
    "Raw coverage": ("coverage_raw", 2),
    "Raw width": ("width_raw", 1),
    "Affine coverage": ("coverage_affine", 2),
    "Affine width": ("width_affine", 1),
    "Affine score": ("score_affine", 1),
}
CONFORMAL = {
    "Mean estimate": ("mean_estimate", 2),
    "MAE": ("mae", 2),
    "Its sd": ("mae_sd", 2),
    "Correlation": ("correlation", 2),
    "Coverage": ("coverage_conformal", 2),
    "Width": ("width_conformal", 1),
    "Median width / truth": ("relative_width_conformal", 2),
    "Interval score": ("score_conformal", 1),
}
STRATA = {
    "Items": ("items", 0),
    "MAE": ("mae", 2),
    "Coverage": ("coverage_conformal", 2),
    "Width": ("width_conformal", 1),
}
REVIEW = {
    "Flagged": ("flagged", 0),
    "Dice under 0.7": ("poor", 0),
    "Poor and flagged": ("poor_flagged", 0),
    "Dice over 0.8": ("good", 0),
    "Good but flagged": ("good_flagged", 0),
    "Outer mask may miss": ("outer_missed_allowed", 3),
    "It missed": ("outer_missed", 3),
    "Its volume, mL": ("outer_volume", 1),
}
DETECTION = {
    "Recall": ("lesion_recall", 2),
    "Precision": ("lesion_precision", 2),
    "F1": ("lesion_f1", 2),
    "Dice": ("lesion_dice", 2),
}
OVERLAP = {
    "Dice": ("dice", 3),
    "IoU": ("iou", 3),
    "HD95, mm": ("hd95_mm", 1),
    "Scans with no HD95": ("hd95_undefined", 0),
    "Slice F1": ("slice_f1", 3),
    "Slice IoU": ("slice_iou", 3),
    "Tumour-free slices": ("empty_slices", 0),
    "Of those, marked": ("false_slices", 0),
}
QUALITY = {
    "ECE, brain": ("ece_brain", 4),
    "Brier, brain": ("brier_brain", 4),
    "ECE, edge": ("ece_band", 3),
    "Brier, edge": ("brier_band", 3),
    "QU Dice": ("qu_dice", 3),
    "QU true positives dropped": ("qu_ftp", 3),
    "QU true negatives dropped": ("qu_ftn", 3),
    "QU score": ("qu_score", 3),
    "Null Dice": ("qu_null_dice", 3),
    "Null score": ("qu_null_score", 3),
}
_SCORES = {
    "review score": "doubt",
    "mean uncertainty": "mean_uncertainty",
    "agreement": "pairwise_dice",
    "expected Dice": "expected_dice",
}
FAILURES = {f"Spearman, {label}": (f"spearman_{key}", 2) for label, key in _SCORES.items()} | {
    f"AURC, {label}": (f"aurc_{key}", 3)
    for label, key in (_SCORES | {"perfect": "oracle", "no ranking": "chance"}).items()
}
DEGRADATION = {
    "Dice": ("dice", 3),
    "Tumour contrast, sd": ("contrast_sd", 2),
    "Aleatoric, % change": ("aleatoric_change", 1),
    "Epistemic, % change": ("epistemic_change", 1),
    "Total, % change": ("total_change", 1),
    "Mask size, % change": ("mask_change", 1),
    "Share of scans whose total rose": ("share_risen", 2),
}
