import math

import pytest
import torch
from torch import nn

from calipers.networks.unet import UNet
from calipers.settings.networks import NetworkRow
from calipers.training.optimisers import Muon, _orthogonalised, make_optimisers


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_muon_takes_the_steps_of_torchs_own(layout):
    torch.manual_seed(0)
    start = torch.randn(16, 8, 3, 3)
    kernel, matrix = nn.Parameter(start.clone(memory_format=layout)), nn.Parameter(start.flatten(1).clone())
    ours, theirs = Muon([kernel], 0.05), torch.optim.Muon([matrix], 0.05, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        kernel.grad = torch.randn_like(kernel)
        matrix.grad = kernel.grad.flatten(1).clone()
        ours.step()
        theirs.step()
    moved = matrix - start.flatten(1)
    assert (kernel.flatten(1) - matrix).norm() < 0.02 * moved.norm()  # Theirs rounds to bfloat16


@pytest.mark.parametrize(("shape", "least"), [((128, 1152), 1e-2), ((128, 1152), 1e-12), ((128, 72), 1e-6)])
def test_a_step_follows_the_polynomial_of_each_singular_value_however_small(shape, least):
    left, _, right = torch.linalg.svd(torch.randn(shape, dtype=torch.float64), full_matrices=False)
    values = torch.logspace(0, math.log10(least), min(shape), dtype=torch.float64)
    found, values = _orthogonalised((left * values @ right).float()), values / values.norm()
    for _ in range(5):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    assert torch.linalg.matrix_norm(found - left * values @ right, 2) < 0.01


@pytest.mark.parametrize(("optimiser", "count"), [("adam", 1), ("muon", 2)])
def test_each_parameter_has_one_optimiser_and_no_spread_goes_to_muon(optimiser, count):
    design = {"filters": 8, "levels": 2, "bayesian": "decoder", "attention": "bottleneck", "optimiser": optimiser}
    row = NetworkRow(**design, epochs=1, batch=1, learning_rate=0.1, schedule="linear")
    network = UNet(1, row)
    names = {weights: name for name, weights in network.named_parameters()}
    shares = [
        [names[weights] for group in own.param_groups for weights in group["params"]]
        for own in make_optimisers(network, row)
    ]
    assert len(shares) == count and sorted(name for share in shares for name in share) == sorted(names.values())
    assert all(name in shares[0] for name in names.values() if name.endswith(("rho", "bias")))
