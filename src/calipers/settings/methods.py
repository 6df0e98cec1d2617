"""Settings that turn trained networks into measurements, and those of the tumour studies."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from calipers.settings.base import Block, Confidence, RowName, Share
from calipers.settings.data import Background, SequenceName, Slices, Tiles
from calipers.settings.networks import Output

Sampler = Literal["none", "thresholds", "heads", "draws"]
MISSED_SHARE = 0.1
Flips = Literal[1, 2, 4]
Degradation = Literal["blur", "rayleigh", "rician", "brightness"]


class Method(Block):
    network: str
    sampler: Sampler = "draws"
    readout: Output = "segmentation"
    interval: Literal["percentiles", "percentage", "arm"] = "percentiles"


class Prediction(Block):
    default: str
    confidence: Confidence
    draws: int = Field(ge=2)
    flips: Flips = 1


class Masking(Block):
    threshold: float = Field(default=0.5, gt=0, le=0.5)
    speck_share: Share = 0


PLAIN_MASK = Masking()


class TumourPrediction(Prediction):
    missed_share: Confidence = MISSED_SHARE
    mask: Masking = PLAIN_MASK


class CountingPrediction(Prediction):
    deal_flips: bool = False
    drops_specks: bool = False
    matches_colours: bool = False
    matches_scale: bool = False
    methods: dict[RowName, Method] = Field(min_length=1)


class Suppression(Block):
    """A peak of a distance map counts if it is this high, and the highest within this many pixels."""

    radius: PositiveInt
    height: float


class Prominence(Block):
    """A peak of a centre map counts if it is this high, and every path to a higher one dips by this depth."""

    depth: float
    height: float
    edge: float = 0  # How much higher it must be on the image's edge, where slivers are often not labelled


PeakRule = Suppression | Prominence
Span = tuple[float, float, float]  # The least, the median and the most


class Palette(Block):
    """The colours of the stained images that the networks learned from."""

    white: tuple[Span, Span, Span]  # Of the bare glass: red, green and blue
    hue: tuple[float, float]  # Of the objects: the least and the most


class Scale(Block):
    """How large and how clear the objects of known images are, to networks that have not seen those."""

    diameter: Span  # In pixels
    least_clarity: float


class Recipe(Block):
    """All that a trained network needs to measure a case, short of calibration."""

    method: Method
    prepare: Slices | Tiles
    confidence: Confidence
    draws: PositiveInt
    seed: int
    flips: Flips = 1
    sequences: tuple[SequenceName, ...] = ("flair",)
    mask: Masking = PLAIN_MASK
    suppression: PeakRule | None = None
    # For images larger than a tile. A tile's rule makes up for the unseen slivers on its edges, and would overcount.
    whole_suppression: PeakRule | None = None
    least_mm3: NonNegativeFloat = 0  # Of a lesion
    deal_flips: bool = False
    drops_tint: bool = False  # The networks know fluorescence in grey alone
    palette: Palette | None = None
    scales: dict[Background, Scale] = {}  # noqa: RUF012

    @property
    def slices(self) -> Slices:
        assert isinstance(self.prepare, Slices), "a task that reads scans has slice settings"
        return self.prepare

    @property
    def tiles(self) -> Tiles:
        assert isinstance(self.prepare, Tiles), "a task that reads micrographs has tile settings"
        return self.prepare


class DrawsStudy(Block):
    counts: tuple[PositiveInt, ...] = Field(min_length=2)
    repeats: int = Field(ge=2)
    slice_step: PositiveInt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if min(self.counts) < 2:
            raise ValueError("a variance needs at least 2 draws; raise the smallest of 'counts'")
        return self


class DegradationStudy(Block):
    ladders: dict[Degradation, tuple[NonNegativeFloat, ...]] = Field(min_length=1)
    slice_step: PositiveInt


class PosteriorStudy(Block):
    """Has no settings."""


class Studies(Block):
    posterior: PosteriorStudy | None = None
    draws: DrawsStudy | None = None
    degradation: DegradationStudy | None = None
