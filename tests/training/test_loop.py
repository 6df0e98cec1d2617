import numpy as np
import pytest
import torch
from torch import nn

from calipers.datasets.store import Planes
from calipers.errors import InputError
from calipers.settings.networks import NetworkRow, Optimisation
from calipers.training.loop import fit
from calipers.training.unet import train_unet


class Drift:
    """Training pushes a weight up by the learning rate at each step, while validation wants it at 0.3."""

    steps = 1

    def __init__(self, slope=-1.0):
        self.network, self.slope = nn.ParameterDict({"weight": torch.zeros(())}), slope

    def losses(self, rng):
        yield self.slope * self.network["weight"]

    def validate(self):
        return {"validation_loss": abs(self.network["weight"].item() - 0.3)}


@pytest.mark.parametrize(("schedule", "expected"), [("plateau", 0.3), ("linear", 0.55)])
def test_plateau_keeps_the_best_epoch_and_linear_the_last(schedule, expected):
    drift = Drift()
    curves = fit(drift.network, drift, Optimisation(epochs=10, batch=1, learning_rate=0.1, schedule=schedule), 0)
    assert drift.network["weight"].item() == pytest.approx(expected, abs=1e-4)
    assert [row["epoch"] for row in curves] == list(range(1, 11))


def test_a_loss_that_is_not_finite_stops_training():
    drift = Drift(slope=np.nan)
    with pytest.raises(InputError, match="lower learning_rate"):
        fit(drift.network, drift, Optimisation(epochs=2, batch=1, learning_rate=0.1, schedule="linear"), 0)


def test_the_spread_is_learned_and_answers_to_the_kl_weight():
    labels = (np.random.default_rng(0).random((1, 8, 32, 32)) > 0.7).astype(np.int16)
    planes = Planes((labels[:, :, None] * 200).astype(np.uint8), labels)
    growth = {}
    for weight in (0, 1):
        row = NetworkRow(
            filters=4,
            levels=2,
            bayesian="decoder",
            epochs=10,
            batch=2,
            schedule="linear",
            learning_rate=0.01,
            spread_learning_rate=0.05,
            kl_weight=weight,
        )
        network, curves = train_unet(planes, planes, row, 0, seed=0)
        layer = next(iter(network.flipout_layers().values()))
        growth[weight] = layer.sigma.median().item() / layer.initial_sigma
        assert curves[-1]["validation_loss"] < curves[0]["validation_loss"] / 2
    assert growth[1] > 2 and growth[0] < 1.1
