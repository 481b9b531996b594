"""Sampling at points that a tensor gives. It is composed of gathers, which have derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import product
from math import prod
from operator import add, and_, mul
from typing import Any, NamedTuple

import numpy as np

from .._dtypes import DType, float32, float64, int32, int64
from .._layout.geometry import as_sizes
from .._numpy.arguments import cast
from .._numpy.creation import asarray, ascontiguousarray
from .._numpy.logic import isfinite
from .._numpy.manipulation import moveaxis
from .._numpy.ranges import arange
from .._numpy.rounding import floor, rint
from .._numpy.searching import where
from .._tensor.tensor import vTensor
from .arguments import floats, result_like, widened
from .filters import CUBIC, LINEAR
from .windows import check_channels

__all__ = ["affine_grid", "grid_sample"]

_MODES = {"bilinear": LINEAR, "nearest": np.ones((1, 1)), "bicubic": CUBIC}
_PADDING_MODES = "zeros", "border", "reflection"


class _Taps(NamedTuple):
    """The pixels along one axis that each point reads. Each field has shape (taps, N, points)."""

    offsets: vTensor  # in rows of the table
    inside: vTensor
    weights: vTensor


def grid_sample(
    input: vTensor,
    grid: vTensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> vTensor:
    """Sample pictures or volumes at the points of a grid.

    Args:
        input: Floats of shape `(N, C, H, W)` or `(N, C, D, H, W)`.
        grid: Points `(x, y)` in shape `(N, H', W', 2)`, or `(x, y, z)` in `(N, D', H', W', 3)`.
            The input lies from -1 to 1, and `x` goes along its last axis.
        mode: "bilinear", which for a volume is trilinear; "nearest"; or for a picture "bicubic".
        padding_mode: What lies outside the input: "zeros", its "border", or its "reflection".
        align_corners: Whether -1 and 1 are the centres of the corner pixels. By default they are
            the outer corners of those.

    Returns:
        The samples, of shape `(N, C, H', W')` or `(N, C, D', H', W')`, in the input's dtype.

    Examples:
        >>> picture, middle = vkt.asarray([[[[1.0, 2], [3, 4]]]]), vkt.zeros((1, 1, 1, 2))
        >>> vkt.nn.grid_sample(picture, middle).item()
        2.5
    """
    x, grid = (
        floats("grid_sample", "input", input, grid),
        floats("grid_sample", "grid", grid, input),
    )
    _check(x, grid, mode, padding_mode)
    batch, channels, *sizes = x.shape
    rank, rows = len(sizes), batch * prod(sizes)
    real = float64 if float64 in (x.dtype, grid.dtype) else float32
    integer = int32 if rows < 2**31 else int64
    # A pixel's channels lie together, so that a gather moves rows, and its gradient sorts few keys.
    table = ascontiguousarray(moveaxis(widened(x), 1, -1)).reshape(rows, channels)
    points = cast(grid, real).reshape(batch, prod(grid.shape[1:-1]), rank)
    axes = [
        _Axis(size, padding_mode, bool(align_corners), rank).taps(
            points[..., rank - 1 - k], mode, prod(sizes[k + 1 :]), integer
        )
        for k, size in enumerate(sizes)
    ]
    first_rows = arange(batch, dtype=integer, device=x.device)[:, None] * prod(sizes)

    def line(*outer: _Taps) -> vTensor:
        """Join the taps along the last axis, for one tap along each of the others."""
        offsets, inside, weights = zip(*outer, axes[-1], strict=True)
        values = table[reduce(add, offsets, first_rows)]
        if padding_mode == "zeros":  # not by a weight of 0, which an infinite pixel would survive
            values = where(reduce(and_, inside)[..., None], values, 0)
        if mode == "nearest":
            return values[0]
        terms: vTensor = values * reduce(mul, weights)[..., None]
        return terms.sum(0)

    singly = ([_Taps(*tap) for tap in zip(*axis, strict=True)] for axis in axes[:-1])
    samples = reduce(add, (line(*outer) for outer in product(*singly)))
    result = ascontiguousarray(moveaxis(samples, -1, 1), x.dtype)
    return result_like(result.reshape(batch, channels, *grid.shape[1:-1]), x)


class _Axis(NamedTuple):
    """A coordinate that is not finite gives what it does in PyTorch, which depends on the rank."""

    size: int
    padding_mode: str
    aligned: bool
    rank: int

    def taps(self, coordinate: vTensor, mode: str, stride: int, integer: DType) -> _Taps:
        size = self.size
        at = (coordinate + 1) * ((size - self.aligned) / 2)
        at = at if self.aligned else at - 0.5
        if mode != "bicubic":
            at = self.padded(at)
        polynomials = _MODES[mode]
        steps = np.arange(len(polynomials)) - (mode == "bicubic")
        constants = asarray(np.vstack([steps, polynomials]), at.dtype, device=at.device)
        whole = rint(at) if mode == "nearest" else floor(at)
        pixels, fraction = whole + constants[0, :, None, None], at - whole
        if mode == "bicubic":
            pixels = self.padded(pixels)
        inside = (pixels >= 0) & (pixels < size)
        weights = reduce(lambda high, low: high * fraction + low, constants[:0:-1, :, None, None])
        return _Taps(cast(where(inside, pixels, 0), integer) * stride, inside, weights)

    def padded(self, at: vTensor) -> vTensor:
        """Move a coordinate to the place inside the input whose value it has."""
        last = self.size - 1
        if self.padding_mode == "zeros":
            return where(isfinite(at), at, -2) if self.rank == 3 else at
        if self.padding_mode == "reflection" and last:
            margin = 0 if self.aligned else 0.5
            period, distance = 2 * (last + 2 * margin), abs(at + margin)
            rest = distance - floor(distance / period) * period
            at = where(rest < period / 2, rest, period - rest) - margin
        # Unlike that of `clip`, this gradient is 0 on the border itself.
        if self.rank == 3:
            return where(at < last, where(at > 0, at, 0), last)
        return where(at > 0, where(at < last, at, last), 0)


def _check(x: vTensor, grid: vTensor, mode: str, padding_mode: str) -> None:
    for name, value, known in (
        ("mode", mode, _MODES),
        ("padding_mode", padding_mode, _PADDING_MODES),
    ):
        if value not in known:
            raise ValueError(f"grid_sample has no {name} {value!r}; use {', '.join(known)}")
    rank = x.ndim - 2
    if rank != 2 and (rank != 3 or mode == "bicubic"):
        raise ValueError(
            f"grid_sample: input must have {'4' if mode == 'bicubic' else '4 or 5'} axes for mode "
            f"{mode!r}, and has {x.ndim}: shape {x.shape}"
        )
    check_channels("grid_sample", x, rank)
    if grid.ndim != x.ndim or (len(grid), grid.shape[-1]) != (len(x), rank):
        raise ValueError(
            f"grid_sample: for input of shape {x.shape}, grid must have shape "
            f"({len(x)}, {'D, ' * (rank == 3)}H, W, {rank}), not {grid.shape}"
        )


def affine_grid(theta: vTensor, size: Sequence[int], align_corners: bool | None = None) -> vTensor:
    """Return the grid with which `grid_sample` applies affine transforms.

    Args:
        theta: Matrices of shape `(N, 2, 3)` or `(N, 3, 4)`. Each takes a point of the result to
            the point of the input that it samples.
        size: The shape that the samples are to have: `(N, C, H, W)` or `(N, C, D, H, W)`.
        align_corners: What `grid_sample` will be given.

    Returns:
        Points, of shape `(N, H, W, 2)` or `(N, D, H, W, 3)`.

    Examples:
        >>> vkt.nn.affine_grid(vkt.eye(2, 3)[None], (1, 1, 1, 2)).tolist()
        [[[[-0.5, 0.0], [0.5, 0.0]]]]
    """
    theta, shape = floats("affine_grid", "theta", theta), as_sizes(size)
    rank = len(shape) - 2
    if rank not in (2, 3):
        raise ValueError(f"affine_grid: size must have 4 or 5 numbers, not {len(shape)}: {shape}")
    if theta.shape != (wanted := (shape[0], rank, rank + 1)):
        raise ValueError(
            f"affine_grid: for size {shape}, theta must have shape {wanted}, not {theta.shape}"
        )
    matrices = widened(theta).reshape(shape[0], *[1] * rank, rank, rank + 1)
    points: Any = matrices[..., rank]
    for k, length in enumerate(shape[:1:-1]):
        centres = (2 * np.arange(length) + 1 - length) / max(length - bool(align_corners), 1)
        along = asarray(centres.reshape(-1, *[1] * (k + 1)), matrices.dtype, device=theta.device)
        points = points + along * matrices[..., k]
    return result_like(points, theta)
