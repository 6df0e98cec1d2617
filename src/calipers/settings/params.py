"""Read and check params.yaml."""

from pathlib import Path
from typing import Any, Self, get_args

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from calipers.errors import InputError
from calipers.settings.base import Block
from calipers.settings.tasks import CellsTask, LesionsTask, Task, TaskName, TumourTask

TASKS: tuple[TaskName, ...] = get_args(TaskName)
# dvc.yaml makes a stage of each row of these blocks, so a task that is off keeps them, empty.
STAGE_ROWS = {"tumour": ("networks", "studies"), "cells": ("networks", "arms"), "lesions": ("networks", "arms")}


class Params(Block):
    tasks: tuple[TaskName, ...] = Field(min_length=1)
    seed: NonNegativeInt
    threads: PositiveInt
    tumour: TumourTask | None
    cells: CellsTask | None
    lesions: LesionsTask | None

    def task(self, name: TaskName) -> Task:
        task: Task | None = getattr(self, name)
        if task is None:
            raise InputError(f"params.yaml: the task '{name}' is off; add it to 'tasks'")
        return task

    @model_validator(mode="before")
    @classmethod
    def _drop_tasks_that_are_off(cls, values: Any) -> Any:
        if not isinstance(values, dict) or not isinstance(values.get("tasks"), list):
            return values
        if not all(name in TASKS for name in values["tasks"]):
            return values
        off = [name for name in TASKS if name not in values["tasks"]]
        for name in off:
            block = values.get(name)
            if not isinstance(block, dict) or any(block.get(rows) != {} for rows in STAGE_ROWS[name]):
                keys = " and ".join(f"{name}.{rows}" for rows in STAGE_ROWS[name])
                raise ValueError(f"'{name}' is not in 'tasks'; add it, or set {keys} to {{}}")
        return values | dict.fromkeys(off)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.tasks:
            if getattr(self, name) is None:
                raise ValueError(f"'{name}' is in 'tasks' but has no settings; add them, or take it out")
        return self


def parse_params(values: Any, source: str) -> Params:
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        # A fault in a shared block shows in every row that inherits it: name it once.
        problems: dict[tuple[object, ...], str] = {}
        for fault in error.errors():
            where = ".".join(map(str, fault["loc"])) or "top level"
            what = fault["msg"].removeprefix("Value error, ")
            problems.setdefault((fault["loc"][:1], fault["loc"][-1:], what), f"{source}: {where}: {what}")
        raise InputError("\n".join(problems.values())) from None


def require_inputs(params: Params) -> None:
    for name in params.tasks:
        task = params.task(name)
        for key, path in (("data", task.data), ("split.file", task.split.file)):
            if path is not None and not path.exists():
                raise InputError(f"{path}: no such file or folder; correct {name}.{key}")


def load_params(path: Path = Path("params.yaml")) -> Params:
    try:
        values = YAML(typ="safe").load(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"{path}: not found; run in a folder made by `calipers init`") from None
    except (YAMLError, UnicodeError) as error:
        raise InputError(f"{path}: not YAML in UTF-8 ({' '.join(str(error).split())}); correct it") from None
    return parse_params(values, str(path))
