"""Where a model came from, and a paragraph about it to paste into a paper. Both read its model.json."""

from typing import Any

from calipers.report.page import Quotation
from calipers.report.tables import Figures, Table, percent

QUANTITY = {"tumour": "Tumour volume", "cells": "Cell count", "lesions": "Lesion count"}
_READOUT = {
    "segmentation": "the connected components of the mask",
    "density": "the sum of a density map",
    "distance": "the local maxima of a distance map",
    "centre": "the h-maxima of a distance map normalised for each object",
}


def provenance(card: dict[str, Any]) -> Table:
    origin = card["provenance"]
    rows = {
        "Method": origin["method"],
        "Data": {"user": "Your own", "phantom": "Phantoms"}[origin["data"]],
        "Cases": ", ".join(f"{count} {part}" for part, count in origin["cases"].items()),
        "Independent calibration cases": str(len(card["conformal"]["scores"]["whole"]["groups"])),
        "Seed": str(card["prediction"]["seed"]),
        "Versions": ", ".join(f"{name} {number}" for name, number in origin["versions"].items()),
        "Model format": str(card["format_version"]),
        **{f"SHA-256 of {name}": f"{value[:16]}…" for name, value in card["sha256"].items()},
    }
    return Table("Provenance of the saved model", ["", ""], list(rows.items()))


def methods_paragraph(card: dict[str, Any], figures: Figures) -> Quotation:
    task, origin = card["task"], card["provenance"]
    prefix, items = {"tumour": ("volume_", "scans"), "cells": ("", "tiles"), "lesions": ("image_", "scans")}[task]
    cases = "phantoms" if origin["data"] == "phantom" else "cases"
    sentences = [
        f"{QUANTITY[task]} was measured with calipers {origin['versions']['calipers']}, using {_network(card)},",
        f"developed on {sum(origin['cases'].values())} {cases}.",
        _measurement(card),
        f"{percent(figures['confidence'])} prediction intervals were calibrated conformally, on errors scaled by each",
        f"case's own uncertainty, from {figures['calibration_groups']} units",
        "that were held out from training."
        if card["conformal"]["independent"]
        else "whose other slices were trained on.",
        f"On {figures[f'{prefix}items']} test {items}, the mean absolute error was {figures[f'{prefix}mae']:.2f}",
        f"{'mL' if task == 'tumour' else task}, and {figures[f'{prefix}covered_conformal']} of the intervals held the",
        f"truth (coverage {figures[f'{prefix}coverage_conformal']:.2f}, 95% CI",
        f"{figures[f'{prefix}coverage_conformal_low']:.2f} to {figures[f'{prefix}coverage_conformal_high']:.2f}).",
    ]
    if task == "tumour":
        sentences.append(f"The mean Dice was {figures['dice']:.3f}.")
    if figures["patients_on_both_sides"]:
        sentences.append("Some patients had cases in more than one part of the split.")
    return Quotation("A methods paragraph", " ".join(sentences))


def _network(card: dict[str, Any]) -> str:
    design, unet = card["network"], card["network"]["unet"]
    kind = f"{'Bayesian ' * (unet['bayesian'] != 'none')}{'attention ' * (unet['attention'] != 'none')}U-Net"
    size = f"{unet['levels']} levels, {unet['filters']} filters at the first"
    count = design["folds"] * unet["members"]
    if count == 1:
        return f"one {kind} ({size})"
    return f"an ensemble of {count} {'cross-fitted ' * (design['folds'] > 1)}{kind}s ({size})"


def _measurement(card: dict[str, Any]) -> str:
    recipe = card["prediction"]
    if card["task"] == "tumour":
        views = "axial, coronal and sagittal" if recipe["prepare"]["views"] == "all" else "axial"
        share = recipe["mask"]["speck_share"]
        specks = f", less pieces under {percent(share)} of the largest" if share else ""
        return (
            f"The mask was where the mean probability over {views} planes of {', '.join(recipe['sequences']).upper()}"
            f" passed {recipe['mask']['threshold']:g}{specks}."
        )
    specks = f" Pieces under {least:g} mm³ were left out of a scan's count." if (least := recipe["least_mm3"]) else ""
    notes = specks + " Stained images' white point and hue were matched to the training set." * bool(recipe["palette"])
    notes += " Images of another magnification were resized to that of the training set." * bool(recipe["scales"])
    if recipe["prepare"].get("finds_levels"):
        notes += " Any fluorescence images were corrected for their background, noise, hot pixels and underexposure."
    if card["network"]["arm"]:
        return f"Counts and their raw bounds came from an interval arm on the frozen network's features.{notes}"
    return f"Objects were counted as {_READOUT[recipe['method']['readout']]}.{notes}"
