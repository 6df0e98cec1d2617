import numpy as np
import pytest
import torch
from torch import nn

from calipers.datasets.store import Planes
from calipers.errors import InputError
from calipers.imaging.instances import IGNORED
from calipers.networks.unet import UNet
from calipers.settings.networks import NetworkRow, Optimisation
from calipers.training.jitter import jitter_scans
from calipers.training.loop import fit
from calipers.training.unet import UNetObjective, train_unet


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


@pytest.mark.parametrize("optimiser", ["adam", "muon"])
@pytest.mark.parametrize("schedule", ["plateau", "one_cycle"])
def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch, schedule, optimiser):
    labels = (np.random.default_rng(0).random((1, 8, 32, 32)) > 0.7).astype(np.int16)
    planes = Planes((labels[:, :, None] * 200).astype(np.uint8), labels)
    design = {"filters": 4, "levels": 2, "bayesian": "decoder", "norm": "batch", "dropout": 0.2, "jitter": 1}
    design["optimiser"] = optimiser
    row = NetworkRow(**design, epochs=5, batch=4, schedule=schedule, patience=0, learning_rate=0.3, object_share=0.5)
    unbroken, curves = train_unet(planes, planes, row, 0, seed=0)

    monkeypatch.setattr("calipers.training.loop._SECONDS_BETWEEN_REPORTS", -1)
    batches = []

    def counted(*batch):
        batches.append(None)
        if len(batches) == 6:
            raise KeyboardInterrupt
        return jitter_scans(*batch)

    with pytest.raises(KeyboardInterrupt):
        train_unet(planes, planes, row, 0, 0, counted, tmp_path / "checkpoint.pt")
    resumed, resumed_curves = train_unet(planes, planes, row, 0, 0, counted, tmp_path / "checkpoint.pt")
    assert len(batches) == 6 + 3 * 2 and resumed_curves == curves
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)

    (tmp_path / "checkpoint.pt").write_bytes(b"cut short")
    assert train_unet(planes, planes, row, 0, 0, checkpoint=tmp_path / "checkpoint.pt")[1] == curves


def test_training_reads_only_the_selected_planes_and_favours_those_with_more_objects():
    labels = np.zeros((1, 6, 32, 32), np.int16)
    labels[:, 2:, :9], labels[:, 3:, 12], labels[:, 3:, 14], labels[:, 3:, 16] = 1, 2, 3, 4
    images = np.full((1, 6, 1, 32, 32), 10, np.uint8) * np.arange(6, dtype=np.uint8)[:, None, None, None]
    row = NetworkRow(
        filters=2,
        levels=2,
        epochs=2,
        epoch_steps=30,
        batch=8,
        schedule="linear",
        learning_rate=0.01,
        jitter=1,
        object_share=0.5,
    )
    seen = []

    def record(planes, labels, *_):
        seen.extend(planes[:, 0, 0, 0].tolist())
        return planes, labels

    train_unet(Planes(images, labels, np.array([0, 2, 4])), Planes(images, labels), row, 0, 0, record)
    assert set(seen) == {0, 20, 40} and len(seen) == 2 * 30 * 8
    assert seen.count(40) / len(seen) == pytest.approx(0.5 * 4 / 5 + 0.5 / 3, abs=0.06)


def test_mixup_blends_a_plane_and_its_target_alike():
    labels = np.zeros((1, 2, 32, 32), np.int16)
    labels[0, 1] = 1
    planes = Planes((labels[:, :, None] * 200).astype(np.uint8), labels)
    row = NetworkRow(
        filters=2, levels=2, epochs=1, epoch_steps=20, batch=8, schedule="linear", learning_rate=1, mixup=0.3
    )
    network, shares, logits = UNet(1, row), [], []

    def guess_the_brightness(images):
        shares.append(images.cpu() / 200)
        logits.append((images / 200).logit(1e-6).requires_grad_())
        return {"segmentation": logits[-1]}

    network.forward = guess_the_brightness
    for loss in UNetObjective(network, planes, planes, row, 0, jitter_scans).losses(np.random.default_rng(0)):
        loss.backward()
    blended = torch.minimum(torch.cat(shares), 1 - torch.cat(shares))
    assert 0.25 < blended.max() <= 0.3
    # The cross-entropy is least just where the guess equals the target.
    assert torch.cat([guess.grad for guess in logits]).abs().max() * 8 * 32 * 32 < 1e-4


def test_mixup_blends_in_no_padding():
    labels = np.zeros((1, 2, 32, 32), np.int16)
    labels[0, 1, 16:] = IGNORED
    planes = Planes(np.where(labels == IGNORED, 0, 200).astype(np.uint8)[:, :, None], labels)
    row = NetworkRow(
        filters=2, levels=2, epochs=1, epoch_steps=5, batch=8, schedule="linear", learning_rate=1, mixup=0.3
    )
    network, seen = UNet(1, row), []
    network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].cpu()))
    list(UNetObjective(network, planes, planes, row, 0, jitter_scans).losses(np.random.default_rng(0)))
    levels = torch.cat(seen)
    # The padding itself takes on up to 60 levels, and is not scored.
    assert levels[levels > 60].unique().tolist() == [200]


@pytest.mark.parametrize(("reach", "varied"), [(0, 0), (0.35, 5)])
def test_training_varies_the_dyes_only_when_asked_and_only_of_bright_images(reach, varied):
    planes = Planes(np.full((1, 8, 3, 32, 32), 150, np.uint8), np.ones((1, 8, 32, 32), np.int16))
    planes.images[0, :3] = 40
    planes.images[0, -1, :, 8:], planes.labels[0, -1, 8:] = 0, IGNORED  # A bright image that is mostly padding
    row = NetworkRow(filters=2, levels=2, epochs=1, batch=8, schedule="linear", learning_rate=1, dye_jitter=reach)
    network, seen = UNet(3, row), []
    network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].cpu()))
    list(UNetObjective(network, planes, planes, row, 0, jitter_scans).losses(np.random.default_rng(0)))
    colours = torch.cat(seen)[..., 0, 0].tolist()
    assert (colours.count([40] * 3), colours.count([150] * 3)) == (3, 5 - varied)
    assert len(set(map(tuple, colours))) == 1 + max(varied, 1)  # Each varied plane has a colour of its own


@pytest.mark.parametrize(("share", "faded"), [(0, 0), (0.5, 2)])
def test_training_fades_tumours_only_when_asked(share, faded):
    planes = Planes(np.full((1, 8, 1, 32, 32), 200, np.uint8), np.ones((1, 8, 32, 32), np.int16))
    row = NetworkRow(
        filters=2, levels=2, epochs=1, batch=8, schedule="linear", learning_rate=0.01, jitter=1, faint_share=share
    )
    seen = []

    def record(planes, labels, *_):
        seen.extend(planes.amin((1, 2, 3)).tolist())
        return planes, labels

    train_unet(planes, planes, row, 0, 0, record)
    assert len(seen) == 8 and sum(level < 200 for level in seen) == faded  # With no healthy plane, none is blended
