import pytest
import torch
from torch.nn import functional as F

from calipers.networks.hardware import place
from calipers.networks.unet import UNet
from calipers.networks.winograd import Winograd
from calipers.settings.networks import Architecture


# Sides that are no multiple of a tile, or less than one; and planes that go through in several unequal groups.
@pytest.mark.parametrize("shape", [(2, 5, 8, 12), (3, 4, 13, 6), (1, 3, 1, 2), (5, 2, 80, 80)])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("has_bias", [True, False])
def test_the_result_and_its_gradients_are_those_of_torchs_convolution(shape, layout, has_bias):
    x, kernel = (torch.randn(size).to(memory_format=layout).requires_grad_() for size in (shape, (7, shape[1], 3, 3)))
    bias = torch.randn(7, requires_grad=True) if has_bias else None
    dy, inputs = torch.randn(shape[0], 7, *shape[2:]), [x, kernel, bias][: 2 + has_bias]
    ours, theirs = (
        [y, *torch.autograd.grad(y, inputs, dy)]
        for y in (Winograd.apply(x, kernel, bias), F.conv2d(x, kernel, bias, padding=1))
    )
    for found, expected in zip(ours, theirs, strict=True):
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-4 * float(expected.detach().abs().max()))


def test_a_network_trains_with_it_on_avx2_alone_and_gets_the_same_gradients(monkeypatch):
    monkeypatch.setattr("calipers.networks.hardware.device", lambda: torch.device("cpu"))
    network = place(UNet(1, Architecture(filters=32, levels=2, bayesian="decoder")))
    planes, gradients, apply, uses = 255 * torch.rand(2, 1, 64, 64), {}, Winograd.apply, []
    monkeypatch.setattr(Winograd, "apply", lambda *given: uses.append(capability) or apply(*given))
    for capability in ("AVX2", "AVX512"):
        monkeypatch.setattr("calipers.networks.convolution.get_cpu_capability", lambda named=capability: named)
        torch.manual_seed(0)
        parts = torch.autograd.grad(network(planes)["segmentation"].square().mean(), network.parameters())
        gradients[capability] = torch.cat([part.flatten() for part in parts])
    assert set(uses) == {"AVX2"}
    assert (gradients["AVX2"] - gradients["AVX512"]).norm() < 1e-3 * gradients["AVX512"].norm()
