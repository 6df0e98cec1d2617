import math

import pytest
import torch

from calipers.training.losses import (
    free_energy,
    kl_share,
    map_loss,
    plane_dice_loss,
    relaxed_winner_takes_all,
    soft_dice_loss,
)


def plane(*values):
    return torch.tensor(values, dtype=torch.float32).view(1, 1, 1, -1)


def test_cross_entropy_and_dice():
    logits, target, scored = plane(0, math.log(3)), plane(0, 1), plane(1, 1)  # p = 0.5 and 0.75
    cross_entropy = (math.log(2) + math.log(4 / 3)) / 2
    assert map_loss("segmentation", logits, target, scored).item() == pytest.approx(cross_entropy)
    assert soft_dice_loss(logits.sigmoid(), target).item() == pytest.approx((2.25 - 2 * 0.75) / (2.25 + 1))


@pytest.mark.parametrize("output", ["segmentation", "density", "distance"])
def test_ignored_pixels_cost_nothing(output):
    losses = [map_loss(output, plane(1, raw), plane(1, 0), plane(1, 0)) for raw in (-5, 9)]
    assert losses[0] == losses[1]


def test_distance_and_density_losses():
    assert map_loss("distance", plane(1, 0), plane(4, 8), plane(1, 1)).item() == pytest.approx(2)
    assert map_loss("density", plane(2), plane(0.04), plane(1)).item() == pytest.approx(0, abs=1e-6)
    # A mass in the wrong pixel costs in the pixels and the 1-pixel windows, but not in the plane's sum.
    misplaced = math.log(1.001 / 0.001) / 2
    assert map_loss("density", plane(1, 0), plane(0, 0.01), plane(1, 1)).item() == pytest.approx(2 * misplaced)


def test_the_best_head_of_each_plane_weighs_95_percent():
    losses = torch.tensor([[1.0, 2, 4], [6, 2, 0]])
    assert relaxed_winner_takes_all(losses).item() == pytest.approx((0.95 + 0.025 * 6 + 0.025 * 8) / 2)


def test_blundells_shares():
    assert [kl_share("blundell", step, 3) for step in range(3)] == pytest.approx([4 / 7, 2 / 7, 1 / 7])


@pytest.mark.parametrize("schedule", ["uniform", "blundell"])
@pytest.mark.parametrize("steps", [1, 44, 5000])
def test_kl_shares_sum_to_one(schedule, steps):
    assert sum(kl_share(schedule, step, steps) for step in range(steps)) == pytest.approx(1)


@pytest.mark.parametrize("steps", [1, 10, 250])
def test_an_epoch_sums_to_the_free_energy_at_any_batch_size(steps):
    pixels, loss, kl = 1000, torch.tensor(0.2), torch.tensor(300.0)
    batches = (free_energy(loss, kl, 0.5, kl_share("uniform", step, steps), pixels / steps) for step in range(steps))
    assert float(sum(batches)) * pixels / steps == pytest.approx(0.5 * 300 + 0.2 * 1000, rel=1e-4)


def test_the_dice_by_plane_weighs_a_small_object_as_a_large_one_and_skips_empty_planes():
    target = torch.zeros(3, 1, 40, 40)
    target[0], target[1, :, :3, :3] = 1, 1
    found = torch.stack([target[0], 0 * target[1], 1 - target[2]])
    assert plane_dice_loss(found, target).item() == pytest.approx(0.5, abs=1e-3)
    assert plane_dice_loss(found[2:], target[2:]).item() == 0
