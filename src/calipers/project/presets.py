"""Build a params.yaml: the defaults, then a preset, then the user's own settings."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap

from calipers.errors import InputError
from calipers.settings.params import STAGE_ROWS, TASKS, Params, parse_params, require_inputs
from calipers.settings.tasks import TaskName

_HERE = Path(__file__).parent


def round_trip_yaml() -> YAML:
    """Keeps comments, and writes None as null."""
    yaml = YAML()
    yaml.width = 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def render_params(preset: str, data: Mapping[TaskName, Path], overrides: Sequence[str]) -> str:
    """The checked text of params.yaml. With any `data`, the tasks that have none are turned off."""
    yaml = round_trip_yaml()
    chosen = dict(yaml.load(_HERE / "presets" / f"{preset}.yaml") or {})
    if data:
        chosen["tasks"] = [task for task in TASKS if task in data]
    chosen |= {f"{task}.data": str(path) for task, path in data.items()}
    own = [_parse(override, yaml) for override in overrides]
    values, params = _overlay(yaml, [*chosen.items(), *own])
    require_inputs(params)
    if preset == "best":
        values, params = _overlay(yaml, [*chosen.items(), *_planned(params), *own])
    # The user gave paths from where they stand; the stages will run in the project folder.
    for task in params.tasks:
        for key, given in (("data", params.task(task).data), ("split.file", params.task(task).split.file)):
            if given is not None:
                _assign(values, f"{task}.{key}", str(given.resolve()))
    return _dump(values, yaml)


def _overlay(yaml: YAML, settings: Sequence[tuple[str, Any]]) -> tuple[CommentedMap, Params]:
    values = yaml.load(_HERE / "defaults.yaml")
    for key, value in settings:
        _assign(values, key, deepcopy(value))
    for task in TASKS:
        if isinstance(values["tasks"], list) and task not in values["tasks"]:
            values[task] = {rows: {} for rows in STAGE_ROWS[task]} | ({"sequences": []} if task == "tumour" else {})
    return values, parse_params(YAML(typ="safe").load(_dump(values, yaml)), "the settings")


def _planned(params: Params) -> list[tuple[str, Any]]:
    from calipers.project.planning import plan  # Brings in the image readers

    plans = {task: plan(task, params.task(task)) for task in params.tasks}
    return [(f"{task}.{key}", value) for task, settings in plans.items() for key, value in settings.items()]


def _dump(values: CommentedMap, yaml: YAML) -> str:
    text = StringIO()
    yaml.dump(values, text)
    return text.getvalue()


def _parse(override: str, yaml: YAML) -> tuple[str, Any]:
    key, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"--set {override}: has no value; write it as key=value")
    try:
        return key, yaml.load(text)
    except YAMLError:
        raise InputError(f"--set {override}: the value is not YAML; put text in quotes") from None


def _assign(values: CommentedMap, dotted_key: str, value: Any) -> None:
    """A key that doesn't exist is added, for the check of the whole to name."""
    *parents, last = dotted_key.split(".")
    for parent in parents:
        values = values.setdefault(parent, CommentedMap())
        if not isinstance(values, dict):
            raise InputError(f"--set {dotted_key}: '{parent}' is a value, with no keys below it; correct the key")
    values[last] = value
