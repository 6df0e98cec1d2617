"""Where the proposed loss has its optimum, as the errors' scale grows.

Run with `python benchmarks/loss_scale.py`. Errors are Gaussian, and the interval is one constant half-width.
"""

import torch

from calipers.counting.interval_losses import arm_loss
from calipers.settings.networks import ArmRow

ERRORS = torch.distributions.Normal(0, 1).icdf((torch.arange(20_000) + 0.5) / 20_000)
SDS = (1, 2, 5, 10)


def missed_on_each_side(sd: float, coverage_weight: float, sharpness: float) -> float:
    unused = {"filters": 1, "corrects_count": False, "epochs": 1, "batch": 1, "learning_rate": 1, "schedule": "linear"}
    row = ArmRow(
        confidences=(0.9,), sides="both", coverage_weight=coverage_weight, sharpness=sharpness, count_weight=0, **unused
    )
    truth, count = sd * ERRORS, torch.zeros_like(ERRORS)
    best = min(
        sd * torch.linspace(0.2, 4, 381),
        key=lambda half_width: float(arm_loss(count, half_width.expand(len(truth), 1, 2), truth, row)),
    )
    return float((truth > best).float().mean())


if __name__ == "__main__":
    print("| lambda | xi |", " | ".join(f"sd {sd}" for sd in SDS), "|\n" + "|---" * (2 + len(SDS)) + "|")
    for coverage_weight, sharpness in ((30, 2), (300, 2), (3000, 10)):
        misses = " | ".join(f"{missed_on_each_side(sd, coverage_weight, sharpness):.1%}" for sd in SDS)
        print(f"| {coverage_weight} | {sharpness} | {misses} |")
