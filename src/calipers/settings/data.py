"""Settings that turn a data folder into training planes."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from calipers.settings.base import Block, Share

# A plane's sides must be multiples of this, which is 2 to the largest number of levels in a U-Net.
STRIDE = 16
DARK = 0.3  # A micrograph whose brightness is under this has a dark background, as in fluorescence
Background = Literal["bright", "dark"]
SequenceName = Literal["flair", "t1", "t1ce", "t2"]


class Phantoms(Block):
    patients: PositiveInt
    size: int = Field(ge=32)


class Slices(Block):
    size: int = Field(ge=2 * STRIDE, multiple_of=STRIDE)
    field_mm: PositiveFloat
    per_volume: PositiveInt | None
    total: PositiveInt | None
    spread: Literal["sd", "quartiles"] = "sd"
    views: Literal["axial", "all"] = "axial"
    neighbours: tuple[PositiveInt, ...] = ()

    @property
    def pixel_mm(self) -> float:
        return self.field_mm / self.size

    @property
    def slices_stand_alone(self) -> bool:
        """Whether a plane is made from one of the scan's own slices, and no other."""
        return self.views == "axial" and not self.neighbours


class Tiles(Block):
    size: int = Field(ge=2 * STRIDE, multiple_of=STRIDE)
    dot_radius: PositiveInt = 5
    finds_levels: bool = False


class Split(Block):
    file: Path | None
    by: Literal["patient", "slice"] = "patient"
    train: Share
    validation: Share
    test: Share
    seed: NonNegativeInt
    folds: NonNegativeInt = 3
    ensemble: bool = False

    @property
    def cross_fits(self) -> bool:
        """Under a split by slice no patient is new to the networks, so folds would gain nothing."""
        return self.folds > 0 and self.by == "patient"

    @model_validator(mode="after")
    def _check(self) -> Self:
        shares = (self.train, self.validation, self.test)
        if abs(sum(shares) - 1) > 1e-6 or min(shares) == 0:
            raise ValueError(f"train, validation and test are {shares}; use positive shares that sum to 1")
        if self.file is not None and self.by == "slice":
            raise ValueError("a split file assigns whole cases; set 'file' to null or 'by' to patient")
        if self.folds == 1:
            raise ValueError("one fold leaves nothing to train on; set 'folds' to 2 or more, or to 0 for none")
        if self.ensemble and not self.cross_fits:
            raise ValueError("an ensemble is made of folds of patients; set 'folds' to 2 or more, and 'by' to patient")
        return self


class Augment(Block):
    copies: NonNegativeInt
    share: Share
