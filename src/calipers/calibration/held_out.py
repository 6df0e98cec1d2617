"""All that a model learned from cases that its networks had not seen, and what follows for a new case."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from calipers.calibration import conformal
from calipers.calibration.familiarity import TRAIT, Ranges, fit_ranges, oddities, traits_in
from calipers.calibration.outer import Outer
from calipers.calibration.review import doubt_limit
from calipers.calibration.scaling import Extent, columns
from calipers.errors import InputError
from calipers.settings.base import Block
from calipers.settings.data import DARK, Background

MISSED = "missed_"  # Begins the names of those columns, in a table of items


class Scores(Block):
    """For one kind of item."""

    groups: tuple[tuple[float, ...], ...]
    sizes: tuple[float, float]  # The least and the most pixels in an item
    doubt_limit: float

    @classmethod
    def fit(cls, items: pd.DataFrame) -> Self:
        estimate, half_widths, truth = columns(items)
        scores = pd.Series(conformal.scores_of(estimate, items["spread"].to_numpy(), half_widths, truth))
        dice = items["dice"].to_numpy() if "dice" in items else None
        return cls(
            # Sorted, so that their order says nothing of whose they are.
            groups=tuple(sorted(tuple(sorted(own)) for _, own in scores.groupby(items["group"].to_numpy()))),
            sizes=(items["size"].min(), items["size"].max()),
            doubt_limit=doubt_limit(items["doubt"].to_numpy(), dice),
        )

    @cached_property
    def _quantile(self) -> Callable[[float], float]:
        return cache(partial(conformal.quantile, self.groups))

    def factor(self, confidence: float, size: float) -> float:
        """What a spread is multiplied by. Spreads grow with the area, so a large image's errors never cancel."""
        factor = self._quantile(min(confidence, len(self.groups) / (len(self.groups) + 1)))
        smallest, largest = self.sizes
        if size > largest:
            # The quantile overlooks rare, large errors, of which a large image has its share.
            return max(factor, float(np.mean([np.mean(scores) for scores in self.groups])))
        # Errors may have cancelled in the calibration images, as they can't in a part of one.
        return factor * math.sqrt(max(smallest / size, 1))


@dataclass(frozen=True)
class Reading:
    """What the networks say of one item, before calibration."""

    estimate: float
    half_widths: np.ndarray  # (2,): the method's own, below and above
    spread: float
    doubt: float  # Higher is worse. For a tumour, 1 - its expected Dice
    extent: Extent = "whole"
    size: int = 1  # An image's pixels; scans are taken to be of one size


class Calibration(Block):
    scores: dict[Extent, Scores]
    asked: float  # The confidence
    whole_numbers: bool
    familiar: Ranges
    outer: Outer | None = None
    independent: bool = True  # False if the networks were trained on other slices of these patients
    # Stained tissue and fluorescence err unalike, and a pooled quantile would hold for the commoner kind alone.
    by_background: dict[Background, Calibration] = {}  # noqa: RUF012

    @classmethod
    def fit(
        cls,
        items: pd.DataFrame,
        known: pd.DataFrame,
        confidence: float,
        whole_numbers: bool,
        missed_share: float | None = None,
        apart: bool | None = None,
    ) -> Self:
        """From one method's held-out items, and the traits of the `known` cases.

        Bright and dark micrographs are also calibrated `apart`; by default, if each kind supports the confidence.
        """
        kinds, known_kinds = _by_background(items), _by_background(known)
        if apart is None:
            supported = [own["group"].nunique() >= conformal.groups_needed(confidence) for own in kinds.values()]
            apart = supported == [True, True]
        missed = items.filter(regex=f"^{MISSED}").to_numpy()
        return cls(
            scores={rows["extent"].iloc[0]: Scores.fit(rows) for _, rows in items.groupby("extent")},
            asked=confidence,
            whole_numbers=whole_numbers,
            familiar=fit_ranges(traits_in(known)),
            outer=Outer.fit(missed, items["group"].to_numpy(), missed_share) if missed_share and missed.size else None,
            independent=bool(items["independent"].all()),
            by_background={
                kind: cls.fit(own, known_kinds[kind], confidence, whole_numbers) for kind, own in kinds.items() if apart
            },
        )

    def suited_to(self, traits: Mapping[str, float]) -> Calibration:
        """That of the input's own kind, where the kinds were calibrated apart."""
        return self.by_background.get(_background(traits["brightness"]), self) if self.by_background else self

    @property
    def groups(self) -> int:
        return len(self.scores["whole"].groups)

    @property
    def confidence(self) -> float:
        """As asked for, or else the highest that the groups support."""
        enough = self.groups >= conformal.groups_needed(self.asked)
        return self.asked if enough else conformal.highest_confidence(self.groups)

    @property
    def missed_share(self) -> float | None:
        return self.outer.share if self.outer else None

    def require(self, confidence: float) -> None:
        if not 0 < confidence < 1:
            raise InputError(f"confidence {confidence:g}: is no share; give one between 0 and 1, such as 0.9")
        if (needed := conformal.groups_needed(confidence)) > self.groups:
            raise InputError(
                f"confidence {confidence:g}: {needed} independent calibration cases are needed, and the model had "
                f"{self.groups}; ask for {conformal.highest_confidence(self.groups):g} or less, or calibrate on more"
            )

    def _scores(self, reading: Reading) -> Scores:
        return self.scores.get(reading.extent, self.scores["whole"])

    def interval(self, reading: Reading, confidence: float) -> tuple[float, float]:
        reach = np.asarray(reading.spread * self._scores(reading).factor(confidence, reading.size))
        lower, upper = conformal.bounds(np.asarray(reading.estimate), reach, reading.half_widths, self.whole_numbers)
        return float(lower), float(upper)

    def doubt_reason(self, reading: Reading) -> str:
        limit = self._scores(reading).doubt_limit
        if reading.doubt <= limit:
            return ""
        if self.whole_numbers:
            return "The interval is wide for a count of this size: many objects are borderline."
        return f"The expected Dice is {1 - reading.doubt:.3f}, below this model's threshold of {1 - limit:.3f}."

    def input_reason(self, traits: Mapping[str, float]) -> str:
        found = oddities(traits, self.familiar)
        return f"The input is unlike the cases that the model knows: {'; '.join(found)}." if found else ""


def _background(brightness: float) -> Background:
    return "dark" if brightness < DARK else "bright"


def _by_background(table: pd.DataFrame) -> dict[Background, pd.DataFrame]:
    """Empty for scans."""
    if (column := f"{TRAIT}brightness") not in table:
        return {}
    kinds = table[column].map(_background)
    return {kind: table[kinds == kind] for kind in sorted(set(kinds))}
