"""The settings of each task, and the checks that span its blocks."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from calipers.settings.base import Block, RowName, require_known
from calipers.settings.data import Augment, Phantoms, SequenceName, Slices, Split, Tiles
from calipers.settings.methods import CountingPrediction, Method, Prediction, Studies, TumourPrediction
from calipers.settings.networks import ArmRow, NetworkRow, Optimisation

TaskName = Literal["tumour", "cells", "lesions"]
UNITS: dict[TaskName, str] = {"tumour": "mL", "cells": "cells", "lesions": "lesions"}


def _inherit(task: Any, shared: str, rows: str, row_type: type[Block]) -> Any:
    """Fold the block `shared` into each of `rows`, whose own keys win."""
    if not isinstance(task, dict) or not isinstance(task.get(shared), dict):
        return task
    for key in task[shared]:
        require_known(key, row_type.model_fields, f"key in '{shared}':")
    if not isinstance(task.get(rows), dict):
        return task
    merged = {name: task[shared] | row if isinstance(row, dict) else row for name, row in task[rows].items()}
    return task | {rows: merged}


class Task(Block):
    data: Path | None
    phantoms: Phantoms
    prepare: Slices | Tiles
    split: Split
    augment: Augment
    training: dict[str, Any]
    networks: dict[RowName, NetworkRow] = Field(min_length=1)
    prediction: Prediction

    @property
    def rows(self) -> dict[str, Optimisation]:
        """All that is trained."""
        return dict(self.networks)

    def trainings(self, row: str) -> int:
        """How many networks a row trains. Data with fewer patients than folds gives fewer."""
        members = self.networks[row].members if row in self.networks else 1
        return members * (self.split.folds * self.split.cross_fits + (not self.split.ensemble))

    @property
    def inputs(self) -> tuple[SequenceName, ...]:
        """The sequences that a scan's networks read."""
        return ("flair",)

    @property
    def methods(self) -> dict[str, Method]:
        raise NotImplementedError

    @model_validator(mode="before")
    @classmethod
    def _inherit_training(cls, values: Any) -> Any:
        return _inherit(values, "training", "networks", NetworkRow)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_known(self.prediction.default, self.methods, "default method")
        if {"data", "default"} & set(self.methods):
            raise ValueError("the metrics files use the keys 'data' and 'default'; rename that method")
        for name, row in self.networks.items():
            if row.crop is not None and row.crop > self.prepare.size:
                raise ValueError(f"the crop of '{name}' is larger than prepare.size; lower it")
            if row.dye_jitter and isinstance(self.prepare, Slices):
                raise ValueError("only micrographs have dyes; remove 'dye_jitter'")
        for name, trained in self.rows.items():
            if trained.schedule == "plateau" and (self.split.ensemble or self.split.folds == 0):
                raise ValueError(
                    f"'{name}' stops early on the validation cases, which then can't calibrate it; "
                    "use another schedule, or set split.folds to 2 or more and split.ensemble to false"
                )
        return self


class TumourTask(Task):
    prepare: Slices
    sequences: tuple[SequenceName, ...] = Field(default=("flair",), min_length=1)
    prediction: TumourPrediction
    studies: Studies

    @property
    def inputs(self) -> tuple[SequenceName, ...]:
        return self.sequences

    @property
    def methods(self) -> dict[str, Method]:
        """Each network is a method: its draws are all that there is to choose."""
        return {name: Method(network=name) for name in self.networks}

    @model_validator(mode="after")
    def _check_outputs(self) -> Self:
        if any(getattr(self.studies, name) is None for name in self.studies.model_fields_set):
            raise ValueError("a study is null; remove its key to skip it")
        for name, row in self.networks.items():
            if row.outputs != ("segmentation",) or row.heads > 1:
                raise ValueError(f"'{name}' must have one segmentation head; remove 'outputs' and 'heads'")
        if len(set(self.sequences)) < len(self.sequences):
            raise ValueError("list each of the sequences once")
        steps = [study.slice_step for study in (self.studies.draws, self.studies.degradation) if study]
        if not self.prepare.slices_stand_alone and (self.split.by == "slice" or max(steps, default=1) > 1):
            raise ValueError("neighbours and all views need whole scans; set each slice_step to 1, split.by to patient")
        if self.studies.posterior and self.networks[self.prediction.default].bayesian == "none":
            raise ValueError("the default method has no posterior to study; remove studies.posterior")
        return self


class CountingTask(Task):
    arm_training: dict[str, Any]
    arms: dict[RowName, ArmRow]
    prediction: CountingPrediction

    @property
    def rows(self) -> dict[str, Optimisation]:
        return {**self.networks, **self.arms}

    @property
    def methods(self) -> dict[str, Method]:
        return self.prediction.methods

    @model_validator(mode="before")
    @classmethod
    def _inherit_arm_training(cls, values: Any) -> Any:
        # dvc.yaml reads the backbone from the row itself, to know what the stage depends on.
        if isinstance(values, dict) and "backbone" in (values.get("arm_training") or {}):
            raise ValueError("name the backbone in each row of 'arms', not in 'arm_training'")
        return _inherit(values, "arm_training", "arms", ArmRow)

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if self.split.by == "slice":
            raise ValueError("only the tumour task splits by slice; set split.by to patient")
        if any(row.faint_share for row in self.networks.values()):
            raise ValueError("only tumours can be made faint; remove 'faint_share'")
        for name, arm in self.arms.items():
            require_known(arm.backbone, self.networks, f"backbone of arm '{name}':")
            backbone = self.networks[arm.backbone]
            if name in self.networks:
                raise ValueError(f"'{name}' is both a network and an arm; rename one")
            if {"distance", "centre"} & set(backbone.outputs) or backbone.members > 1 or self.split.ensemble:
                raise ValueError(f"the backbone of '{name}' must be no ensemble, with no distance or centre output")
            if self.prediction.confidence not in arm.confidences:
                raise ValueError(f"add prediction.confidence to the confidences of arm '{name}'")
        for name, method in self.methods.items():
            self._check_method(name, method)
        return self

    def _check_method(self, name: str, method: Method) -> None:
        if method.interval == "arm":
            require_known(method.network, self.arms, f"arm of method '{name}':")
            if method.model_fields_set & {"sampler", "readout"}:
                raise ValueError(f"an arm reads its own backbone; remove sampler and readout from '{name}'")
            return
        require_known(method.network, self.networks, f"network of method '{name}':")
        network = self.networks[method.network]
        require_known(method.readout, network.outputs, f"readout of method '{name}':")
        varies = {
            "none": method.interval == "percentage",
            "thresholds": method.readout in ("segmentation", "centre"),
            "heads": network.heads > 1,
            "draws": network.dropout > 0 or network.bayesian != "none" or network.members > 1,
        }
        if not varies[method.sampler]:
            raise ValueError(
                f"the sampler '{method.sampler}' gives method '{name}' no spread: thresholds need a "
                "segmentation or centres, heads need heads > 1, and draws need dropout, Flipout or members > 1"
            )


class CellsTask(CountingTask):
    prepare: Tiles

    @model_validator(mode="after")
    def _check_specks(self) -> Self:
        if self.prediction.drops_specks:
            raise ValueError("only lesions have a least volume; remove 'drops_specks'")
        return self


class LesionsTask(CountingTask):
    prepare: Slices

    @model_validator(mode="after")
    def _check_outputs(self) -> Self:
        if self.prepare.views != "axial":
            raise ValueError("lesions are counted by axial slice; set prepare.views to axial")
        if self.prediction.matches_colours:
            raise ValueError("only micrographs have colours; remove 'matches_colours'")
        if self.prediction.matches_scale:
            raise ValueError("a scan's header gives its scale; remove 'matches_scale'")
        for name, row in self.networks.items():
            if row.outputs != ("segmentation",):
                raise ValueError(f"lesions are counted in 3D, from masks; remove 'outputs' from '{name}'")
        return self
