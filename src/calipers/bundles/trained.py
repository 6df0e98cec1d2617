"""What a training stage makes: a U-Net, an ensemble of them, or a U-Net with its interval arm."""

from pathlib import Path

from pydantic import PositiveInt
from safetensors.torch import load_file, save
from torch import nn

from calipers.networks.hardware import place
from calipers.networks.interval_arm import IntervalArm
from calipers.networks.sampling import Draw, make_draws
from calipers.networks.unet import UNet
from calipers.settings.base import Block
from calipers.settings.methods import Recipe
from calipers.settings.networks import ArmRow, NetworkRow

WEIGHTS = "weights.safetensors"
_DESIGN = "network.json"


class Design(Block):
    channels: int
    unet: NetworkRow
    arm: ArmRow | None = None
    folds: PositiveInt = 1  # How many folds' networks are pooled


class Trained(nn.Module):
    def __init__(self, design: Design, members: list[UNet], arm: IntervalArm | None = None) -> None:
        super().__init__()
        self.design, self.members, self.arm = design, members, arm
        self.unets = nn.ModuleList(members)

    def draws(self, recipe: Recipe) -> list[Draw]:
        """`recipe.draws` for each fold's networks."""
        return make_draws(self.members, recipe.draws * self.design.folds, recipe.seed, recipe.flips)

    def save_weights(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(save({name: value.contiguous() for name, value in self.state_dict().items()}))


def load_weights(design: Design, folder: Path) -> Trained:
    """Frozen, in evaluation mode, and on the device."""
    members = [UNet(design.channels, design.unet) for _ in range(design.unet.members * design.folds)]
    trained = Trained(design, members, IntervalArm(design.unet, design.arm) if design.arm else None)
    trained.load_state_dict(load_file(folder / WEIGHTS))
    return place(trained).eval().requires_grad_(False)


def save_trained(trained: Trained, folder: Path) -> None:
    trained.save_weights(folder)
    (folder / _DESIGN).write_text(trained.design.model_dump_json(indent=2))


def load_trained(folder: Path) -> Trained:
    return load_weights(Design.model_validate_json((folder / _DESIGN).read_bytes()), folder)
