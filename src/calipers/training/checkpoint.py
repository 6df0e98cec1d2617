"""All that a training needs to go on from the end of an epoch, to the same weights as an unbroken one."""

import logging
import pickle
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from calipers.atomic import replacing

log = logging.getLogger(__name__)


@dataclass
class Progress:
    parts: list[Any]  # Each has a state_dict: the network, its optimisers and its schedules
    rng: np.random.Generator
    path: Path | None
    curves: list[dict[str, float]] = field(default_factory=list)
    best_weights: dict[str, Tensor] | None = None

    def save(self) -> None:
        if self.path is None:
            return
        state = {
            "parts": [part.state_dict() for part in self.parts],
            "curves": self.curves,
            "best_weights": self.best_weights,
            "numpy": self.rng.bit_generator.state,
            "torch": torch.get_rng_state(),
            "cuda": torch.cuda.get_rng_state_all() if torch.cuda.is_available() else [],
        }
        # Through memory, so that a full disk raises an OSError and not one of torch's own.
        torch.save(state, buffer := BytesIO())
        with replacing(self.path) as partial:
            partial.write_bytes(buffer.getbuffer())

    def resume(self) -> bool:
        if self.path is None or not self.path.exists():
            return False
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except RuntimeError, EOFError, OSError, pickle.UnpicklingError:
            log.warning("%s is damaged, so training starts again", self.path)
            return False
        for part, values in zip(self.parts, state["parts"], strict=True):
            part.load_state_dict(values)
        self.curves, self.best_weights = state["curves"], state["best_weights"]
        self.rng.bit_generator.state = state["numpy"]
        torch.set_rng_state(state["torch"])
        torch.cuda.set_rng_state_all(state["cuda"])
        return True
