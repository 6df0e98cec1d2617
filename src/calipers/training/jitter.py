"""Augmentation of each batch as it is drawn, on the training device. `strength` 1 is the usual amount.

Labels stay on the CPU, where the targets are made from them, so that a step never waits for a GPU.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from skimage.color import hed_from_rgb, rgb_from_hed
from torch import Tensor
from torch.nn import functional as F

from calipers.imaging.intensity import LEVELS_PER_SD, MEDIAN_LEVEL
from calipers.settings.tasks import TaskName

# From planes (N, C, H, W) on the scale 0 to 255, their labels (N, H, W), the crop's side and the strength.
Jitter = Callable[[Tensor, Tensor, int, float], tuple[Tensor, Tensor]]


def jitter_scans(planes: Tensor, labels: Tensor, crop: int, strength: float) -> tuple[Tensor, Tensor]:
    """Tilt, zoom and mirror; then contrast, brightness and a bias field, within the head."""
    scale = _scales(labels, crop, strength).clamp(max=1)
    maps = scale * _rotations(labels, 0.35 * strength) @ _stretches(labels, 0)
    planes, labels = _warp(planes, labels, crop, maps, 1 - scale, "border")
    head = (planes / (MEDIAN_LEVEL / 2)).clamp(max=1)
    z = (planes - MEDIAN_LEVEL * head) / LEVELS_PER_SD * _uniform(planes, 0.25 * strength).exp()
    # Faint lesions are the ones that get missed, so the bright side alone is dimmed more often than raised.
    fade = _uniform(planes, 0.3 * strength) + _uniform(planes, 0.25 * strength) - 0.25 * strength
    z = torch.where(z > 0, z * fade.exp(), z)
    knots = torch.randn(len(planes), 1, 3, 3, device=planes.device) * 0.2 * strength
    field = F.interpolate(knots, crop, mode="bilinear", align_corners=True) + _uniform(planes, 0.25 * strength)
    return ((z + head * field) * LEVELS_PER_SD + MEDIAN_LEVEL * head).clamp(0, 255), labels


def jitter_lesions(planes: Tensor, labels: Tensor, crop: int, strength: float) -> tuple[Tensor, Tensor]:
    """As for any scan; then sharpness and noise.

    Lesions are seen at the scan's own resolution. There a network can tell its few patients apart by their grain,
    and so learns a rule for each, which misses plain lesions in anyone else.
    """
    planes, labels = jitter_scans(planes, labels, crop, strength)
    soft = _blurred(planes)
    planes = planes.lerp(soft, _uniform(planes, strength).clamp(max=1))  # A negative weight sharpens
    planes = planes.lerp(_blurred(soft), _uniform(planes, strength).clamp(0, 1))
    noise = torch.randn_like(planes) * _uniform(planes, 0.3 * LEVELS_PER_SD * strength).clamp(min=0)
    return (planes + noise * (planes > MEDIAN_LEVEL / 4)).clamp(0, 255), labels


def jitter_micrographs(planes: Tensor, labels: Tensor, crop: int, strength: float) -> tuple[Tensor, Tensor]:
    """Any turn, stretch, zoom and mirror; then each colour's optical density, the contrast and the brightness."""
    scale = _scales(labels, crop, strength)
    maps = scale * _rotations(labels, math.pi) @ _stretches(labels, 0.3 * strength) @ _rotations(labels, math.pi)
    # A crop's corners may leave the tile, or else the tile's own edges would hardly be seen.
    room = (1 - 0.85 * maps.abs().sum(2, keepdim=True)).clamp(min=0)
    planes, labels = _warp(planes, labels, crop, maps, room, "reflection")

    def overall_and_by_colour(reach: float) -> Tensor:
        return _uniform(planes, reach * strength) + _uniform(planes, reach * strength / 2, by_channel=True)

    light = (planes / 255) ** overall_and_by_colour(0.3).exp()
    mean = light.mean((1, 2, 3), keepdim=True)
    light = (light - mean) * _uniform(planes, 0.25 * strength).exp() + mean + overall_and_by_colour(0.06)
    return 255 * light.clamp(0, 1), labels


JITTERS: dict[TaskName, Jitter] = {"tumour": jitter_scans, "lesions": jitter_lesions, "cells": jitter_micrographs}


def vary_dyes(planes: Tensor, reach: float) -> Tensor:
    """Scale each micrograph's haematoxylin, and its eosin, by up to exp(+-reach) (Tellez et al. 2018).

    Scaling each colour can't stand in for this: both dyes absorb all three.
    """
    gains = torch.ones(len(planes), 1, 3, dtype=torch.float64)
    gains[..., :2].uniform_(-reach, reach).exp_()
    mixing = torch.from_numpy(dye_mixing(gains.numpy())).float()
    log_light = (planes.clamp(min=1) / 255).log()
    mixed = torch.einsum("nchw,ncd->ndhw", log_light, mixing.to(planes.device, non_blocking=True))
    return 255 * mixed.exp().clamp(max=1)


def dye_mixing(gains: np.ndarray) -> np.ndarray:
    """The matrix on a pixel's log colours that scales its haematoxylin, its eosin and the rest by `gains`."""
    return hed_from_rgb * gains @ rgb_from_hed


def _blurred(planes: Tensor) -> Tensor:
    return F.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)


def _uniform(like: Tensor, reach: float, by_channel: bool = False) -> Tensor:
    """Within +-reach, for each plane."""
    return torch.empty(len(like), like.shape[1] if by_channel else 1, 1, 1, device=like.device).uniform_(-reach, reach)


def _scales(labels: Tensor, crop: int, strength: float) -> Tensor:
    """The share of a plane's side that a zoomed crop spans."""
    return (_uniform(labels, 0.2 * strength).exp() * crop / labels.shape[-1])[:, 0]


def _rotations(like: Tensor, reach: float) -> Tensor:
    angle = _uniform(like, reach).flatten()
    return torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1).view(-1, 2, 2)


def _stretches(like: Tensor, reach: float) -> Tensor:
    """They keep areas, and half of them mirror."""
    factor, mirror = _uniform(like, reach).flatten().exp(), _uniform(like, 1).flatten().sign()
    return torch.stack([factor * mirror, 1 / factor], dim=1).diag_embed()


def _warp(planes: Tensor, labels: Tensor, crop: int, maps: Tensor, room: Tensor, beyond: str) -> tuple[Tensor, Tensor]:
    """Squares of `crop` pixels, through linear `maps` (N, 2, 2), and shifted by up to `room` half-planes."""
    shifts = torch.empty(len(maps), 2, 1).uniform_(-1, 1) * room
    grid = F.affine_grid(torch.cat([maps, shifts], dim=2), [len(planes), 1, crop, crop], align_corners=False)
    warped = F.grid_sample(labels[:, None].float(), grid, "nearest", beyond, align_corners=False)
    moved = F.grid_sample(planes, grid.to(planes.device, non_blocking=True), "bilinear", beyond, align_corners=False)
    return moved, warped[:, 0].to(labels.dtype)
