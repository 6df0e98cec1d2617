"""Settings of a U-Net, of an interval arm, and of their training."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from calipers.settings.base import Block, Confidence, Share
from calipers.settings.data import STRIDE

Output = Literal["segmentation", "density", "distance", "centre"]
Sides = Literal["both", "lower", "upper"]


class Architecture(Block):
    """The defaults give a plain U-Net: each of the papers' additions is off."""

    filters: PositiveInt
    levels: int = Field(default=4, ge=2, le=4)
    patch: Literal[1, 2] = 1
    decoder: Literal["full", "light"] = "full"
    norm: Literal["group", "batch"] = "group"
    attention: Literal["none", "bottleneck", "central"] = "none"
    bayesian: Literal["none", "decoder", "all"] = "none"
    initial_spread: PositiveFloat = 0.1
    dropout: float = Field(default=0, ge=0, lt=1)
    heads: PositiveInt = 1
    outputs: tuple[Output, ...] = Field(default=("segmentation",), min_length=1)


class Optimisation(Block):
    epochs: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    optimiser: Literal["adam", "muon"] = "adam"
    schedule: Literal["plateau", "linear", "one_cycle"]
    patience: NonNegativeInt = 10
    spread_learning_rate: PositiveFloat | None = None
    seed: NonNegativeInt | None = None


class NetworkRow(Architecture, Optimisation):
    members: PositiveInt = 1
    crop: int | None = Field(default=None, ge=2 * STRIDE, multiple_of=STRIDE)
    epoch_steps: PositiveInt | None = None
    jitter: float = Field(default=0, ge=0, le=2)
    dye_jitter: float = Field(default=0, ge=0, le=1)
    object_share: Share = 0
    faint_share: Share = 0
    mixup: float = Field(default=0, ge=0, le=0.5)
    dice_weight: NonNegativeFloat = 0
    plane_dice_weight: NonNegativeFloat = 0
    kl_weight: NonNegativeFloat = 1
    kl_schedule: Literal["uniform", "blundell"] = "uniform"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.outputs)) < len(self.outputs):
            raise ValueError("list each of the outputs once")
        if "density" in self.outputs and "segmentation" not in self.outputs:
            raise ValueError("a density map can't say where objects are; add segmentation to the outputs")
        if self.decoder == "full" and self.patch * 2**self.levels > STRIDE:
            raise ValueError("the full decoder takes 3 levels at most on patches; lower levels, or set patch to 1")
        return self


class ArmRow(Optimisation):
    backbone: str = ""
    filters: PositiveInt
    loss: Literal["proposed", "quality_driven"] = "proposed"
    confidences: tuple[Confidence, ...] = Field(min_length=1)
    sides: Sides
    corrects_count: bool
    coverage_weight: PositiveFloat
    sharpness: PositiveFloat
    count_weight: NonNegativeFloat

    @model_validator(mode="after")
    def _check(self) -> Self:
        if list(self.confidences) != sorted(set(self.confidences)):
            raise ValueError("list the confidences once each, in rising order")
        if self.loss == "quality_driven" and (len(self.confidences) > 1 or self.sides != "both"):
            raise ValueError("the quality-driven loss gives one two-sided interval; use the proposed loss")
        return self
