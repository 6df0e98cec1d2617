"""Whether an input's traits lie within the range of the cases that a model knows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from calipers.settings.data import DARK

Ranges = dict[str, tuple[float, float]]
TRAIT = "trait_"  # Begins the names of their columns, in a table of cases
ZOOM = "zoom"  # The one trait that the networks find: what they saw a micrograph at
_ONE_SIDED_LEVEL = 0.999
_MOST_SDS = 5


@dataclass(frozen=True)
class _Trait:
    least_sd: float  # So that a few cases that are much alike don't make all others strange
    too_low: str
    too_high: str


_SEQUENCE = "its tissue contrast is that of another sequence"
_BLUR = "it is more blurred"
_STAIN = "its colours are those of another stain"
_TRAITS = {
    "head": _Trait(0.08, "it shows less of the brain", "the head is larger, as when the skull is on"),
    "contrast": _Trait(0.05, _SEQUENCE, _SEQUENCE),
    "sharpness": _Trait(0.1, _BLUR, "its detail is finer"),
    "noise": _Trait(0.2, _BLUR, "it is noisier"),
    "brightness": _Trait(0.04, "it is darker, as with another stain", "it is brighter, as with another stain"),
    "red": _Trait(0.015, _STAIN, _STAIN),
    "blue": _Trait(0.015, _STAIN, _STAIN),
    "coloured": _Trait(0.05, "it has no colour", "it is in colour"),
    "levels": _Trait(0.3, "it has few grey levels, as when underexposed or empty", "it has more grey levels"),
    ZOOM: _Trait(0.05, "its magnification seems higher", "its magnification seems lower"),
}


def _trait(name: str) -> _Trait:
    """A further sequence's traits are numbered, as `noise_2`."""
    return _TRAITS[name.partition("_")[0]]


def traits_in(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each case, under the traits' own names."""
    traits = table.drop_duplicates("case").filter(regex=f"^{TRAIT}")
    return traits.rename(columns=lambda name: name.removeprefix(TRAIT))


def fit_ranges(traits: pd.DataFrame) -> Ranges:
    """From a row for each case: a normal prediction interval, stretched to pass every case by half an sd."""
    cases = len(traits)
    sds = min(stdtrit(max(cases - 1, 1), _ONE_SIDED_LEVEL) * np.sqrt(1 + 1 / cases), _MOST_SDS)
    ranges = {}
    for name, values in traits.items():
        sd = np.fmax(values.std(), _trait(str(name)).least_sd)
        low, high = values.mean() - sds * sd, values.mean() + sds * sd
        ranges[str(name)] = round(min(low, values.min() - sd / 2), 4), round(max(high, values.max() + sd / 2), 4)
    return ranges


def knows_only_grey_fluorescence(traits: pd.DataFrame) -> bool:
    """Whether there are dark micrographs among these cases, and none of them has a colour."""
    if "brightness" not in traits:
        return False
    dark = traits.loc[traits["brightness"] < DARK, ["red", "blue"]]
    return not dark.empty and not dark.to_numpy().any()


def oddities(traits: Mapping[str, float], ranges: Ranges) -> list[str]:
    """In plain words, each way in which an input is out of range."""
    found = [
        _trait(name).too_low if traits[name] < low else _trait(name).too_high
        for name, (low, high) in ranges.items()
        if not low <= traits[name] <= high
    ]
    return list(dict.fromkeys(found))
