"""The 3x3 convolution in a quarter of the multiplications: Winograd's F(4x4, 3x3) (Lavin and Gray 2016).

Each 4x4 tile of the output comes from 36 products, in place of 144. Moving pixels to and from those 36 points is
a sparse matrix times rows of channels, which is what `embedding_bag` computes.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional as F

_TILE = 4
# Along one axis. Rows are the points 0, 1, -1, 2, -2 and infinity; columns are inputs, taps and outputs.
_INPUTS = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_TAPS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OUTPUTS = np.array([[1, 0, 0, 0], [1, 1, 1, 1], [1, -1, 1, -1], [1, 2, 4, 8], [1, -2, 4, -8], [0, 0, 0, 1]])
_KERNEL = torch.tensor(np.kron(_TAPS, _TAPS), dtype=torch.float32)
_POINTS = len(_KERNEL)
# Planes go through in groups of about this many pixels, which bounds the size of the sparse matrices.
_GROUP_PIXELS = 2**14


class _Sparse(NamedTuple):
    columns: Tensor
    starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, matrix: sparse.sparray) -> _Sparse:
        rows = sparse.csr_array(matrix, dtype=np.float32)
        columns, starts, values = map(torch.from_numpy, (rows.indices, rows.indptr, rows.data))
        return cls(columns.int(), starts.int(), values)

    def times(self, x: Tensor) -> Tensor:
        """From anything whose last axis is the channels."""
        rows = x.flatten(0, -2)
        return F.embedding_bag(
            self.columns, rows, self.starts, mode="sum", per_sample_weights=self.values, include_last_offset=True
        )


def _to_points(along_axis: np.ndarray, margin: int, planes: int, height: int, width: int) -> sparse.sparray:
    """(points x tiles, pixels). What would fall outside a plane is left out, which is padding with zeros."""

    def lines(length: int) -> list[sparse.sparray]:
        offsets, shape = np.arange(along_axis.shape[1]) - margin, (length + _TILE, length + _TILE)
        bands = (sparse.diags_array(point, offsets=offsets, shape=shape, dtype=np.float32) for point in along_axis)
        return [band.tocsr()[:length:_TILE, :length] for band in bands]

    downs, acrosses = [sparse.kron(sparse.eye_array(planes), down, "csr") for down in lines(height)], lines(width)
    return sparse.vstack([sparse.kron(down, across, "csr") for down in downs for across in acrosses])


class _Transforms(NamedTuple):
    from_inputs: _Sparse
    to_outputs: _Sparse
    from_outputs: _Sparse  # The transpose of `to_outputs`


@lru_cache(32)
def _transforms(planes: int, height: int, width: int) -> _Transforms:
    inputs, outputs = _to_points(_INPUTS, 1, planes, height, width), _to_points(_OUTPUTS, 0, planes, height, width)
    return _Transforms(_Sparse.of(inputs), _Sparse.of(outputs.T), _Sparse.of(outputs))


def _groups(x: Tensor) -> tuple[Tensor, ...]:
    """Each (N, H, W, C)."""
    return x.detach().movedim(1, -1).split(max(_GROUP_PIXELS // (x.shape[2] * x.shape[3]), 1))


def _weights(kernel: Tensor) -> Tensor:
    """(points, inputs, outputs)."""
    return (_KERNEL @ kernel.permute(2, 3, 1, 0).reshape(9, -1)).view(_POINTS, kernel.shape[1], -1)


def _convolve(group: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The group's values at the points, and its result (N, H, W, outputs)."""
    transforms = _transforms(*group.shape[:3])
    points = transforms.from_inputs.times(group).view(_POINTS, -1, group.shape[3])
    return points, transforms.to_outputs.times(points @ weights).view(*group.shape[:3], -1)


def _joined(groups: list[Tensor]) -> Tensor:
    return (torch.cat(groups) if len(groups) > 1 else groups[0]).movedim(-1, 1)


class Winograd(torch.autograd.Function):
    """`conv2d(x, kernel, bias, padding=1)` in float32."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, kernel)
        weights = _weights(kernel)
        y = _joined([_convolve(group, weights)[1] for group in _groups(x)])
        return y if bias is None else y + bias[:, None, None]

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        """dx is dy convolved with the reversed kernel. As x . dx = y . dy, its points give the kernel's gradient."""
        x, kernel = ctx.saved_tensors
        weights = _weights(kernel.flip(2, 3).transpose(0, 1))
        dx: list[Tensor] = []
        dweights = torch.empty_like(weights)
        for group, inputs in zip(_groups(dy), _groups(x), strict=True):
            points, result = _convolve(group, weights)
            paired = _transforms(*group.shape[:3]).from_outputs.times(inputs).view(_POINTS, -1, x.shape[1])
            dweights.baddbmm_(points.mT, paired, beta=1 if dx else 0)
            dx.append(result)
        dkernel = (_KERNEL.flip(1).T @ dweights.flatten(1)).view(3, 3, *kernel.shape[:2]).permute(2, 3, 0, 1)
        return _joined(dx), dkernel, dy.sum((0, 2, 3)) if ctx.needs_input_grad[2] else None
