"""The training loop of every network."""

import copy
import logging
import math
import time
from collections.abc import Iterator
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from calipers.errors import InputError
from calipers.settings.networks import Optimisation

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_REPORTS = 5


class Objective(Protocol):
    """What a network learns from."""

    steps: int

    def losses(self, rng: np.random.Generator) -> Iterator[Tensor]:
        """One epoch: the loss of each of its `steps` batches, computed when it is asked for."""

    def validate(self) -> dict[str, float]:
        """`validation_loss`, and any other figures for the curves."""


def fit(network: nn.Module, objective: Objective, settings: Optimisation, seed: int) -> list[dict[str, float]]:
    """Train with Adam, and return a row of the curves for each epoch.

    The plateau schedule ends with the weights of the best validation loss (early stopping). The linear
    one anneals to 0, and ends with its last weights.
    """
    optimiser = _adam(network, settings)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, patience=settings.patience)
    total = settings.epochs * objective.steps
    linear = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / total)
    rng = np.random.default_rng(seed)
    curves: list[dict[str, float]] = []
    best_loss, best_weights, reported = math.inf, None, -math.inf
    for epoch in range(1, settings.epochs + 1):
        network.train()
        losses = []
        for loss in objective.losses(rng):
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
            if settings.schedule == "linear":
                linear.step()
        network.eval()
        with torch.no_grad():
            figures = {"loss": float(torch.stack(losses).mean()), **objective.validate()}
        if not math.isfinite(figures["loss"] + figures["validation_loss"]):
            raise InputError(f"params.yaml: the loss is not finite in epoch {epoch}; lower learning_rate")
        curves.append({"epoch": epoch, **figures})
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS or epoch == settings.epochs:
            reported = time.monotonic()
            log.info("epoch %d/%d: %s", epoch, settings.epochs, ", ".join(f"{k} {v:.4g}" for k, v in figures.items()))
        if settings.schedule == "plateau":
            plateau.step(figures["validation_loss"])
            if figures["validation_loss"] < best_loss:
                best_loss, best_weights = figures["validation_loss"], copy.deepcopy(network.state_dict())
    if best_weights is not None:
        network.load_state_dict(best_weights)
    return curves


def _adam(network: nn.Module, settings: Optimisation) -> torch.optim.Adam:
    """Adam moves a parameter by about its rate a step, so a log-scale spread needs a rate of its own.

    A spread's gradient is about 1 / (training pixels), which the usual epsilon of 1e-8 would drown.
    """
    parameters = dict(network.named_parameters())
    spreads = [parameters.pop(name) for name in list(parameters) if name.endswith(".rho")]
    groups = [
        {"params": list(parameters.values()), "lr": settings.learning_rate},
        {"params": spreads, "lr": settings.spread_learning_rate or settings.learning_rate, "eps": 1e-16},
    ]
    return torch.optim.Adam(groups, fused=True)
