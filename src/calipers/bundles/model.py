"""A model folder: model.json and the weights."""

import json
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError

from calipers.bundles.trained import Design, Trained, load_weights
from calipers.calibration.scaling import Scaling
from calipers.errors import InputError
from calipers.settings.base import Block
from calipers.settings.methods import Recipe
from calipers.settings.tasks import TaskName

FORMAT_VERSION = 1
_CARD = "model.json"


class Provenance(Block):
    """Holds no names, paths or dates."""

    method: str
    data: str
    cases: dict[str, int]
    versions: dict[str, str]


class Card(Block):
    format_version: int = FORMAT_VERSION
    task: TaskName
    network: Design
    prediction: Recipe
    calibration: tuple[Scaling, ...]
    provenance: Provenance


def save_model(card: Card, trained: Trained, folder: Path) -> None:
    trained.save_weights(folder)
    (folder / _CARD).write_text(card.model_dump_json(indent=2) + "\n")


def load_model(folder: Path) -> tuple[Card, Trained]:
    if not (folder / _CARD).is_file():
        raise InputError(f"{folder}: not a model folder, as it has no {_CARD}; give one such as models/tumour")
    try:
        values = json.loads((folder / _CARD).read_bytes())
        if values["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder}: made by a newer calipers (format {values['format_version']}); upgrade calipers"
            )
        card = Card.model_validate(values)
        return card, load_weights(card.network, folder)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, ValidationError, SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{folder}: the model is damaged ({cause}); copy it again, or rerun the pipeline") from None
