"""Settings that turn a data folder into training planes."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from calipers.settings.base import Block, Share

# A plane's sides must be multiples of this, which is 2 to the largest number of levels in a U-Net.
STRIDE = 16


class Phantoms(Block):
    patients: PositiveInt
    size: int = Field(ge=32)


class Slices(Block):
    size: int = Field(ge=2 * STRIDE, multiple_of=STRIDE)
    field_mm: PositiveFloat
    per_volume: PositiveInt | None
    total: PositiveInt | None

    @property
    def pixel_mm(self) -> float:
        return self.field_mm / self.size


class Tiles(Block):
    size: int = Field(ge=2 * STRIDE, multiple_of=STRIDE)


class Split(Block):
    file: Path | None
    by: Literal["patient", "slice"] = "patient"
    train: Share
    validation: Share
    test: Share
    seed: NonNegativeInt

    @model_validator(mode="after")
    def _check(self) -> Self:
        shares = (self.train, self.validation, self.test)
        if abs(sum(shares) - 1) > 1e-6 or min(shares) == 0:
            raise ValueError(f"train, validation and test are {shares}; use positive shares that sum to 1")
        if self.file is not None and self.by == "slice":
            raise ValueError("a split file assigns whole cases; set 'file' to null or 'by' to patient")
        return self


class Augment(Block):
    copies: NonNegativeInt
    share: Share
