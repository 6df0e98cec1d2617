import copy

import numpy as np
import pytest
import torch

from calipers.counting.arm_training import train_arm
from calipers.datasets.store import Planes
from calipers.networks.hardware import place
from calipers.networks.interval_arm import IntervalArm
from calipers.networks.unet import UNet
from calipers.settings.networks import Architecture

BACKBONE = Architecture(filters=2, levels=2, norm="batch", outputs=("segmentation", "density"), heads=2)


def test_training_leaves_the_backbone_unchanged_and_uses_full_batches(arm_row, monkeypatch):
    rng = np.random.default_rng(0)
    planes = Planes(rng.integers(256, size=(2, 5, 3, 32, 32), dtype=np.uint8), rng.integers(4, size=(2, 5, 32, 32)))
    backbone = place(UNet(3, BACKBONE)).train()
    before, forward, batches = copy.deepcopy(backbone.state_dict()), IntervalArm.forward, []

    def counted(arm, features, anchors):
        batches.extend([len(features)] if arm.training else [])
        return forward(arm, features, anchors)

    monkeypatch.setattr(IntervalArm, "forward", counted)
    arm, _ = train_arm(backbone, planes, planes, arm_row(), 0.5, seed=0)
    torch.testing.assert_close(backbone.state_dict(), before, rtol=0, atol=0)  # With BatchNorm's statistics
    assert arm.correction.bias.item() != 0
    assert batches == [64, 64]


def test_levels_are_nested_and_an_uncorrected_count_is_the_backbones(arm_row):
    arm = IntervalArm(BACKBONE, arm_row(confidences=[0.5, 0.8, 0.95], corrects_count=False))
    torch.nn.init.ones_(arm.correction.weight)
    count, half_widths = arm(torch.randn(2, 6, 4, 4), torch.tensor([[3.0, 5], [0, 0]]))
    assert count.tolist() == [4, 0]
    assert (half_widths > 0).all() and (half_widths.diff(dim=1) > 0).all()


@pytest.mark.parametrize(("sides", "is_open"), [("upper", [True, False]), ("lower", [False, True])])
def test_a_one_sided_arm_leaves_the_other_side_open(arm_row, sides, is_open):
    _, half_widths = IntervalArm(BACKBONE, arm_row(sides=sides))(torch.randn(1, 6, 4, 4), torch.ones(1, 2))
    assert half_widths[0, 0].isinf().tolist() == is_open
