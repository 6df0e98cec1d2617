import math

import pytest
import torch
from torch.nn import functional as F

from calipers.counting.interval_losses import arm_loss, captured_width, state_cross_entropy, target_states

# Against the intervals 8-13, 9-11, 9-12 and 6-12, two truths lie inside, one below and one above.
COUNT = torch.full((4,), 10.0)
HALF_WIDTHS = torch.tensor([[2.0, 3], [1, 1], [1, 2], [4, 2]])[:, None]
TRUTH = torch.tensor([12.0, 10, 5, 15])
WIDTH, SQUARED_ERROR = (5 + 2) / 2, (4 + 0 + 25 + 25) / 4


def test_the_proposed_loss(arm_row):
    cross_entropy = -(0.05 * math.log(0.25) + 0.9 * math.log(0.5) + 0.05 * math.log(0.25))
    loss = arm_loss(COUNT, HALF_WIDTHS, TRUTH, arm_row(sharpness=100))
    assert loss.item() == pytest.approx(WIDTH + 30 * cross_entropy + 1e-3 * SQUARED_ERROR)


def test_the_quality_driven_loss(arm_row):
    loss = arm_loss(COUNT, HALF_WIDTHS, TRUTH, arm_row(sharpness=100, loss="quality_driven"))
    assert loss.item() == pytest.approx(WIDTH + 30 * 4 / (0.1 * 0.9) * 0.4**2 + 1e-3 * SQUARED_ERROR)


def test_the_quality_driven_loss_does_not_punish_over_coverage(arm_row):
    loss = arm_loss(COUNT, torch.full((4, 1, 2), 20.0), TRUTH, arm_row(loss="quality_driven", count_weight=0))
    assert loss.item() == pytest.approx(40)


def test_soft_membership():
    # With xi = ln 3 and a truth 1 from either bound, each sigmoid is 3/4.
    loss = state_cross_entropy(torch.tensor([[0.0, 2]]), torch.ones(1), [0.2, 0.5, 0.3], math.log(3))
    assert loss.item() == pytest.approx(-(0.5 * math.log(1 / 4) + 0.5 * math.log(9 / 16)))


@pytest.mark.parametrize("loss", ["proposed", "quality_driven"])
def test_nothing_captured_is_finite(arm_row, loss):
    half_widths, truth = HALF_WIDTHS.clone().requires_grad_(), TRUTH + 1000
    assert captured_width(COUNT, half_widths, truth) == 0
    value = arm_loss(COUNT, half_widths, truth, arm_row(loss=loss))
    value.backward()
    assert value.isfinite() and half_widths.grad.isfinite().all()


@pytest.mark.parametrize(
    ("confidences", "sides", "states"),
    [
        ([0.9], "both", [0.05, 0.9, 0.05]),
        ([0.5, 0.9], "both", [0.05, 0.2, 0.5, 0.2, 0.05]),
        ([0.8, 0.95], "upper", [0.8, 0.15, 0.05]),
        ([0.8, 0.95], "lower", [0.05, 0.15, 0.8]),
    ],
)
def test_target_states(confidences, sides, states):
    assert target_states(confidences, sides) == pytest.approx(states)


def skewed_counts(size):
    """The error is skewed to the right, and its scale runs from 1 to 4."""
    scale = 1 + 3 * torch.rand(size)
    return scale, 20 + scale * (torch.distributions.Gamma(3, 1).sample((size,)) - 3)


def learned_misses(row):
    """The shares missed below and above, and the half-widths, of bounds that are linear in the scale."""
    weights = torch.full((2, len(row.confidences), 2), 0.5, requires_grad=True)
    open_sides = torch.tensor([row.sides == "upper", row.sides == "lower"])

    def half_widths(scale):
        return F.softplus(weights[0] + weights[1] * scale[:, None, None]).cumsum(1).masked_fill(open_sides, torch.inf)

    optimiser, steps = torch.optim.Adam([weights], 0.05), 500
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / steps)
    for _ in range(steps):
        scale, truth = skewed_counts(1024)
        optimiser.zero_grad()
        arm_loss(torch.full_like(truth, 20), half_widths(scale), truth, row).backward()
        optimiser.step()
        schedule.step()
    scale, truth = skewed_counts(50_000)
    misses = torch.stack([20 - truth, truth - 20], 1)[:, None] > half_widths(scale)
    return misses.float().mean(0), half_widths(torch.tensor([1.0, 4.0])).detach()


def test_a_large_lambda_and_a_sharp_xi_miss_5_percent_on_each_side(arm_row):
    misses, (easy, hard) = learned_misses(arm_row(coverage_weight=3000, sharpness=10))
    assert misses[0].tolist() == pytest.approx([0.05, 0.05], abs=0.012)
    assert hard.sum() > 1.5 * easy.sum()
    assert hard[0, 1] > hard[0, 0]


def test_the_papers_values_miss_more_at_this_scale(arm_row):
    assert learned_misses(arm_row())[0].sum() > 0.15


def test_one_loss_learns_four_levels(arm_row):
    misses, _ = learned_misses(arm_row(coverage_weight=3000, sharpness=10, confidences=[0.5, 0.8, 0.9, 0.95]))
    torch.testing.assert_close(misses, torch.tensor([0.25, 0.1, 0.05, 0.025])[:, None].expand(4, 2), atol=0.015, rtol=0)


@pytest.mark.parametrize(("sides", "expected"), [("upper", [0, 0.1]), ("lower", [0.1, 0])])
def test_one_sided_bounds(arm_row, sides, expected):
    misses, _ = learned_misses(arm_row(coverage_weight=3000, sharpness=10, sides=sides))
    assert misses[0].tolist() == pytest.approx(expected, abs=0.015)
