"""A model folder: model.json and the weights."""

import json
import shutil
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator
from safetensors import SafetensorError

from calipers.bundles.trained import WEIGHTS, Design, Trained, load_weights
from calipers.calibration.held_out import Calibration
from calipers.calibration.scaling import Scaling
from calipers.errors import InputError
from calipers.settings.base import Block
from calipers.settings.methods import Recipe
from calipers.settings.tasks import TaskName

FORMAT_VERSION = 9
CARD = "model.json"
SHIPPED = Path(__file__).parents[1] / "shipped"


class Provenance(Block):
    """Holds no names, paths or dates."""

    method: str
    data: str
    cases: dict[str, int]
    versions: dict[str, str]
    trained_on: tuple[str, ...] = ()  # A `case_mark` for each image that the weights learned from
    recalibrated_on: int = 0  # Cases, by `calipers calibrate`


def case_mark(image_digest: str) -> str:
    """Enough of an image's digest to know it again, and nothing to one who doesn't have the image."""
    return image_digest[:12]


class Card(Block):
    format_version: int = FORMAT_VERSION
    task: TaskName
    network: Design
    prediction: Recipe
    conformal: Calibration | None = None
    calibration: tuple[Scaling, ...] = ()  # Format 1 stored an affine calibration, and no scores
    provenance: Provenance

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.conformal or self.calibration):
            raise ValueError("it holds no calibration")
        return self


def _checksums(values: dict[str, Any], folder: Path) -> dict[str, str]:
    """The card's is of its values, so that other line endings or indents don't count as damage."""
    contents = {CARD: json.dumps(values, sort_keys=True).encode(), WEIGHTS: (folder / WEIGHTS).read_bytes()}
    return {name: sha256(content).hexdigest() for name, content in contents.items()}


def save_model(card: Card, trained: Trained, folder: Path) -> None:
    """`folder` appears whole or not at all. It must be new or empty, unless it holds a model, which it replaces."""
    partial, previous = (folder.with_name(f".{folder.name}.{state}") for state in ("partial", "previous"))
    try:
        trained.save_weights(partial)
        values = json.loads(card.model_dump_json()) | {"format_version": FORMAT_VERSION}
        (partial / CARD).write_text(json.dumps(values | {"sha256": _checksums(values, partial)}, indent=1) + "\n")
        if folder.is_dir() and {CARD, WEIGHTS} & {path.name for path in folder.iterdir()}:
            shutil.rmtree(previous, ignore_errors=True)
            folder.replace(previous)
        partial.replace(folder)
        shutil.rmtree(previous, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def load_model(folder: Path) -> tuple[Card, Trained, str]:
    """With a fingerprint, which differs between any two models. A folder of the user's wins over a shipped name."""
    if not (folder / CARD).is_file():
        if folder not in (model.relative_to(SHIPPED) for model in SHIPPED.iterdir()):
            raise InputError(
                f"{folder}: not a model folder, as it has no {CARD}; give one such as models/tumour, or the name nuclei"
            )
        folder = SHIPPED / folder
    try:
        values = json.loads((folder / CARD).read_bytes())
        if values["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder}: made by a newer calipers (format {values['format_version']}); upgrade calipers"
            )
        stored = values.pop("sha256", {})
        checksums = _checksums(values, folder)
        for name, checksum in checksums.items():
            if (stored or values["format_version"] > 1) and stored.get(name) != checksum:
                raise ValueError(f"{name} doesn't match its checksum")
        card = Card.model_validate(values)
        return card, load_weights(card.network, folder), "".join(checksum[:16] for checksum in checksums.values())
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error).splitlines()[0]
        raise InputError(f"{folder}: the model is damaged ({cause}); copy it again, or rerun the pipeline") from None
