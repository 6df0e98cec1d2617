"""Measurements from medical images, with intervals and maps of their uncertainty."""

import os
from typing import TYPE_CHECKING

from calipers.errors import InputError

if TYPE_CHECKING:
    from calipers.models.model import Model

__all__ = ["InputError", "load"]
__version__ = "0.11.0"


def load(folder: str | os.PathLike[str]) -> "Model":  # noqa: UP037 (unquoted, `inspect.signature` fails)
    """Open a model folder, such as models/tumour; or "nuclei", the model that comes with calipers."""
    from calipers.models.model import Model  # Brings in torch, which `calipers --help` doesn't need

    return Model.load(folder)
