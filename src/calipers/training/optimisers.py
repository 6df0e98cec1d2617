"""Adam, and Muon for the 3x3 kernels."""

import math

import torch
from torch import Tensor, nn

from calipers.settings.networks import Optimisation

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.1
# Five rounds of this odd polynomial take a singular value of 0.003 to 1 into about 0.7 to 1.2 (Jordan et al. 2024).
_ROUNDS, _LINEAR, _CUBIC, _QUINTIC = 5, 3.4445, -4.775, 2.0315
# The usual size of Adam's step, as a share of its rate. Matching it lets the two share a rate.
_ADAM_STEP = 0.2
# A kernel with fewer channels than this on either side has too few directions to be evened out.
_FEWEST_CHANNELS = 8


def make_optimisers(network: nn.Module, settings: Optimisation) -> list[torch.optim.Optimizer]:
    """Adam moves a parameter by about its rate a step, so a log-scale spread needs a rate of its own.

    A spread's gradient is about 1 / (training pixels), which the usual epsilon of 1e-8 would drown.
    """
    parameters = dict(network.named_parameters())
    spreads = [parameters.pop(name) for name in list(parameters) if name.endswith(".rho")]
    suited = [name for name, weights in parameters.items() if settings.optimiser == "muon" and _suits_muon(weights)]
    kernels = [parameters.pop(name) for name in suited]
    groups = [
        {"params": list(parameters.values()), "lr": settings.learning_rate},
        {"params": spreads, "lr": settings.spread_learning_rate or settings.learning_rate, "eps": 1e-16},
    ]
    return [torch.optim.Adam(groups, fused=True), *([Muon(kernels, settings.learning_rate)] if kernels else [])]


def _suits_muon(weights: Tensor) -> bool:
    return weights.shape[2:] == (3, 3) and min(weights.shape[:2]) >= _FEWEST_CHANNELS


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, with each kernel's step made equally long in all its directions.

    torch's own takes only matrices, and always works in bfloat16, which is ten times slower on a CPU without it.
    """

    def __init__(self, kernels: list[nn.Parameter], rate: float) -> None:
        super().__init__(kernels, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            weights = kernel.movedim(1, -1)  # As it lies in memory
            gradient, state = kernel.grad.movedim(1, -1).flatten(1), self.state[kernel]
            if not state:
                state["momentum"] = torch.zeros_like(gradient)
            direction = _orthogonalised(gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM))
            length = group["lr"] * _ADAM_STEP * math.sqrt(max(direction.shape))
            weights.mul_(1 - group["lr"] * _WEIGHT_DECAY).sub_(direction.view(weights.shape), alpha=length)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1.

    Each round multiplies the matrix by a polynomial of its Gram matrix. That is a ninth of its size, so the rounds
    work on it alone, in a third of the operations. This needs float32.
    """
    x = matrix / matrix.norm().clamp(min=1e-12)
    gram = x @ x.T
    product = factor = _polynomial(gram)
    for _ in range(_ROUNDS - 1):
        gram = factor @ gram @ factor
        factor = _polynomial(gram)
        product = factor @ product
    return product @ x


def _polynomial(gram: Tensor) -> Tensor:
    terms = torch.addmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC)
    terms.diagonal().add_(_LINEAR)
    return terms
